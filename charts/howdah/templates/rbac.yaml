{{- $name := include "howdah.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
rules:
  - apiGroups: [howdah.dev]
    resources: [hdfsclusters, yarnclusters, mapreducejobs, scheduledmapreducejobs]
    verbs: [get, list, watch]
  - apiGroups: [howdah.dev]
    resources: [hdfsclusters/status, yarnclusters/status, mapreducejobs/status, scheduledmapreducejobs/status]
    verbs: [patch]
  # Schedules make jobs, and delete old ones.
  - apiGroups: [howdah.dev]
    resources: [mapreducejobs]
    verbs: [create, delete]
  # Server-side apply needs create and patch. Setting an owner needs delete.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, patch, delete]
  # Claims are grown, and never deleted.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, patch]
  # Pods, and the Events of their controllers, say why a pod is not running.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
{{- range $namespace := .Values.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $name }}
  {{- if $namespace }}
  namespace: {{ $namespace | quote }}
  {{- end }}
  labels: {{- include "howdah.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace }}
{{- end }}
