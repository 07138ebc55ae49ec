#!/bin/sh
# Prints the alert rules as a PrometheusRule, so that they are written down once.
set -eu
cat <<HEADER
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: trustalarm
  labels:
    app.kubernetes.io/name: trustalarm
spec:
HEADER
sed 's/^./  &/' "$(dirname "$0")/../prometheus/rules.yml"
