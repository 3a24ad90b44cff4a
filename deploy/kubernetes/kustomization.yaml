# Needs the secrets wayfix-access and wayfix-database, and your registry's name for the image.
# See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml]
images:
  - {name: wayfix, newName: registry.example.org/wayfix, newTag: 0.1.0}
