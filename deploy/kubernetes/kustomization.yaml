# Edit baton.toml and the image. Put the variables that baton.toml names in deploy/.env, then:
#   kubectl apply -k deploy/kubernetes
#   kubectl -n baton create secret generic baton --from-env-file=deploy/.env
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: baton
resources:
  - namespace.yaml
  - baton.yaml
  - redis.yaml
images:
  - name: baton
    newName: registry.example.com/baton
    newTag: 0.1.0
# Its name follows its content, so a changed config rolls the replicas.
configMapGenerator:
  - name: baton
    files: [baton.toml]
