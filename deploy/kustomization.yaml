# Installs Howdah without Helm: kubectl apply -k deploy
#
# operator.yaml is the chart with its default values:
#   helm template howdah charts/howdah --namespace howdah --set crds.install=false >deploy/operator.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - namespace.yaml
  - operator.yaml
images:
  - name: localhost/howdah
    newName: localhost/howdah
    newTag: dev
# The operator gives its own image to the pods that it makes.
replacements:
  - source: {kind: Deployment, fieldPath: spec.template.spec.containers.0.image}
    targets:
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.containers.0.args.0]
        options: {delimiter: "=", index: 1}
