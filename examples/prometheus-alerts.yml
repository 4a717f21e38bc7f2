# Alerts on gpuq's metrics. List this file under rule_files in prometheus.yml.
# A GPU that lacks a sensor has no such series, and so never raises that alert.
groups:
  - name: gpuq
    rules:
      - alert: GpuLost
        expr: max without (cause) (gpuq_health_detail{cause=~"lost|timeout|error"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} is lost or does not answer'

      # The causes are those of health.detail, which 'gpuq doctor' on that host explains.
      - alert: GpuFault
        expr: |
          gpuq_health_detail{cause=~"driver|ecc|remap|reset|slowdown|link|event"} == 1
            and ignoring (cause, level) gpuq_health{level="fault"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} has a fault: {{ $labels.cause }}'

      # Heat comes and goes between samples, so it has an alert of its own below.
      - alert: GpuWarning
        expr: |
          gpuq_health_detail{cause=~"pcie|inforom|link|event"} == 1
            and ignoring (cause, level) gpuq_health{level="warning"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} needs a look: {{ $labels.cause }}'

      # Such a GPU raises none of the alerts above: gpuq has lost access to it, as in a container,
      # or cannot read its memory errors.
      - alert: GpuHealthUnknown
        expr: |
          count by (instance, index) (gpuq_info{driver!~".*vfio.*|pci-stub"})
            unless on (instance, index) gpuq_health
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The health of GPU {{ $labels.index }} of {{ $labels.instance }} is unknown'

      # After a reboot, a dead GPU may not be listed at all. Addresses are counted rather than
      # matched, since indexes move and UUIDs come and go with the driver.
      - alert: GpuVanished
        expr: |
          count by (instance) (count by (instance, pci) (gpuq_info))
            < count by (instance) (count by (instance, pci) (last_over_time(gpuq_info[6h])))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has fewer GPUs than in the last 6 hours'

      - alert: GpuMetricsAbsent
        expr: |
          count by (instance) (last_over_time(gpuq_info[6h]))
            unless on (instance) gpuq_info
            and on (instance) up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'gpuq has stopped on {{ $labels.instance }}, or finds no GPU there'

      - alert: GpuExporterDown
        expr: up == 0 and on (instance) last_over_time(gpuq_info[6h])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The GPU metrics of {{ $labels.instance }} cannot be scraped'

      - alert: GpuMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?gpuq[.]prom"} > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 'The GPU readings of {{ $labels.instance }} are over 2 minutes old'

      - alert: GpuNearTemperatureLimit
        expr: gpuq_temp_celsius >= gpuq_temp_limit_celsius - 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} is at {{ $value }} C'

      # Throttling for power is normal under load; throttling for heat is a cooling fault.
      - alert: GpuThrottledByHeat
        expr: avg_over_time(gpuq_health_detail{cause="thermal"}[5m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Heat is slowing GPU {{ $labels.index }} of {{ $labels.instance }}'
