//! What becomes of a child's change: a profile's `check`, `on_accept` and `forge`.

use baton_bot_core::settings::OnAccept;
use baton_bot_tools::{Forge, ForgeKind, Secret};
use secrecy::ExposeSecret;
use url::Url;

use super::kinds::{self, Kind, Shape, choice, secret, url};
use super::reader::is_name;
use super::table::Table;

/// Chats and models are shown it, so no secret is filled in.
pub fn check(profile: &Table) -> Option<String> {
    let meaning = "a shell command that each child's change must pass. `${NAME}` in it is left to the shell";
    profile.key("check", Kind::new(Shape::Text, |field| field.verbatim()), meaning).get()
}

/// The forge counts only for pull requests.
pub fn on_accept(profile: &Table) -> (OnAccept, Option<Forge>) {
    let ways = choice("way to accept", [("merge", OnAccept::Merge), ("pull_request", OnAccept::PullRequest)]);
    let way = profile.key("on_accept", ways, "what accepting a child's change does").or(OnAccept::default());
    let table = profile.key("forge", kinds::table(), "where pull requests go");
    if way == OnAccept::PullRequest {
        table.report_if_missing();
    }
    let forge = table.to_optional_table().and_then(|table| forge(&table));
    (way, forge.filter(|_| way == OnAccept::PullRequest))
}

pub fn forge(table: &Table) -> Option<Forge> {
    let kinds = choice("forge", [("github", ForgeKind::GitHub), ("gitea", ForgeKind::Gitea)]);
    let kind = table.key("kind", kinds, "which API it has").or(ForgeKind::GitHub);
    let repository = table.key("repository", repository(), "as `OWNER/NAME`").required().get();
    let token = table.key("token", secret(), "it must allow pushes and pull requests").required().get();
    let site = table.key("url", address(), "the site. Gitea needs one").default_is("`https://github.com`");
    let api_url = table.key("api_url", address(), "its API").default_is("where that kind of site has it").get();
    let url = if kind == ForgeKind::Gitea { site.needed()? } else { site.get().unwrap_or("https://github.com".into()) };
    Some(Forge { kind, repository: repository?, token: Secret(token?.expose_secret().into()), url, api_url })
}

fn repository() -> Kind<String> {
    Kind::new(Shape::Text, |field| {
        let text = field.text()?;
        let text = text.trim_matches('/').trim_end_matches(".git");
        let is_plain = text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        field.expect(is_plain.then(|| text.to_owned()), "an owner and a name, as in acme/shop")
    })
}

pub fn address() -> Kind<String> {
    Kind::new(Shape::Text, |field| {
        let is_bare = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
        let url = field.expect(Some(url().read(field)?).filter(is_bare), "an address with no login or query in it")?;
        Some(url.as_str().trim_end_matches('/').to_owned())
    })
}
