apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  # Needs the Prometheus Operator.
  - service-monitor.yaml

images:
  # Set newName to where you pushed the image.
  - name: trustalarm
    newName: trustalarm
    newTag: 0.1.0
