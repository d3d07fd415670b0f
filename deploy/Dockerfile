# From the repository's root: docker build -f deploy/Dockerfile -t baton .
# Add `--target shell` for an image with bash and git, which the shell tool and worktrees need.

FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --profile dist --locked -p baton-bot \
    && install -D target/dist/baton /out/usr/local/bin/baton \
    && install -d -o 65532 -g 65532 -m 700 /out/var/lib/baton

FROM debian:trixie-slim AS shell
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --home-dir /var/lib/baton baton
COPY --from=build /out /
# The config, if there is one, is /etc/baton/baton.toml, and the data is in /var/lib/baton.
ENV XDG_CONFIG_HOME=/etc XDG_DATA_HOME=/var/lib
USER 65532:65532
VOLUME /var/lib/baton
EXPOSE 7781
ENTRYPOINT ["baton"]
CMD ["run"]

FROM gcr.io/distroless/cc-debian13:nonroot AS small
COPY --from=build /out /
ENV XDG_CONFIG_HOME=/etc XDG_DATA_HOME=/var/lib
USER 65532:65532
VOLUME /var/lib/baton
EXPOSE 7781
ENTRYPOINT ["baton"]
CMD ["run"]
