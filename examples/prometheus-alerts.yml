# Alerts on gpuq's metrics. List this file under rule_files in prometheus.yml.
# A GPU that lacks a sensor has no such series, and so never raises that alert.
groups:
  - name: gpuq
    rules:
      - alert: GpuLost
        expr: max without (state) (gpuq_state{state=~"lost|timeout|error"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} is lost or does not answer'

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
        expr: avg_over_time(gpuq_throttle{reason="thermal"}[5m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Heat is slowing GPU {{ $labels.index }} of {{ $labels.instance }}'

      - alert: GpuUncorrectedMemoryErrors
        expr: gpuq_ecc_uncorrected_total > 0
        labels: {severity: critical}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} has had uncorrected memory errors'

      - alert: GpuRowRemapFailed
        expr: gpuq_remap_failed == 1
        labels: {severity: critical}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} could not remap bad memory'

      - alert: GpuNeedsReset
        expr: gpuq_remap_pending == 1
        labels: {severity: warning}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} needs a reset to remap bad memory'

      # An idle link may narrow to save power, so only a busy GPU counts.
      - alert: GpuLinkNarrow
        expr: gpuq_pcie_width < gpuq_pcie_width_max and gpuq_util_ratio > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'GPU {{ $labels.index }} of {{ $labels.instance }} has only {{ $value }} PCIe lanes'
