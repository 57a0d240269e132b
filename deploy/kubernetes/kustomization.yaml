apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [statefulset.yaml, service.yaml]

# Name the image that you built from deploy/Dockerfile and pushed.
images:
  - {name: tracewarden, newName: tracewarden, newTag: dev}

configMapGenerator:
  - name: tracewarden-policy
    files: [policy.yaml]
    # With a steady name, a new policy reaches the pods with no restart.
    options: {disableNameSuffixHash: true}
