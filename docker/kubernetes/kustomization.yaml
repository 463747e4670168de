apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
labels:
  - pairs:
      app.kubernetes.io/name: cornerd
    includeSelectors: true
images:
  # Set these to where you pushed the image. Only a new tag makes the pods roll over.
  - name: cornerd
    newName: cornerd
    newTag: your-tag
