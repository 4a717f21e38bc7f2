# For promtool test rules.
rule_files: [../../examples/prometheus-alerts.yml]
evaluation_interval: 1m
tests:
  - name: a GPU that goes from timeout to error to lost alerts, and a healthy one does not
    interval: 1m
    input_series:
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="timeout"}', values: '0 0 1 0 0'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="error"}', values: '0 0 0 1 0'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="lost"}', values: '0 0 0 0 1'}
      - {series: 'gpuq_health_detail{instance="a",index="1",cause="lost"}', values: '0x4'}
    alert_rule_test:
      - {eval_time: 2m, alertname: GpuLost, exp_alerts: []}
      - eval_time: 3m
        alertname: GpuLost
        exp_alerts: &lost
          - exp_labels: {instance: a, index: 0, severity: critical}
            exp_annotations: {summary: 'GPU 0 of a is lost or does not answer'}
      - {eval_time: 4m, alertname: GpuLost, exp_alerts: *lost}

  - name: a GPU without health alerts, unless it is passed through
    interval: 1m
    input_series:
      - {series: 'gpuq_info{instance="a",index="0",driver="nvidia"}', values: '1x20'}
      - {series: 'gpuq_health{instance="a",index="0",level="ok"}', values: '1x5 stale'}
      - {series: 'gpuq_info{instance="a",index="1",driver="nvidia"}', values: '1x20'}
      - {series: 'gpuq_health{instance="a",index="1",level="ok"}', values: '1x20'}
      - {series: 'gpuq_info{instance="a",index="2",driver="vfio-pci"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 9m, alertname: GpuHealthUnknown, exp_alerts: []}
      - eval_time: 12m
        alertname: GpuHealthUnknown
        exp_alerts:
          - exp_labels: {instance: a, index: 0, severity: warning}
            exp_annotations: {summary: 'The health of GPU 0 of a is unknown'}

  - name: a GPU that is no longer listed alerts, and a driver update does not
    interval: 1m
    input_series:
      - {series: 'gpuq_info{instance="a",index="0",pci="03"}', values: '1x20'}
      - {series: 'gpuq_info{instance="a",index="1",pci="08"}', values: '1x5 stale'}
      - {series: 'gpuq_info{instance="b",pci="03",driver_version="1"}', values: '1x5 stale'}
      - {series: 'gpuq_info{instance="b",pci="03",driver_version="2"}', values: '_x6 1x14'}
    alert_rule_test:
      - {eval_time: 5m, alertname: GpuVanished, exp_alerts: []}
      - eval_time: 15m
        alertname: GpuVanished
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: 'a has fewer GPUs than in the last 6 hours'}

  - name: a host without its metrics, and one that is down, each have their alert
    interval: 1m
    input_series:
      - {series: 'gpuq_info{instance="a",index="0"}', values: '1x5 stale'}
      - {series: 'up{instance="a"}', values: '1x20'}
      - {series: 'gpuq_info{instance="b"}', values: '1x5 stale'}
      - {series: 'up{instance="b"}', values: '1x5 0x14'}
      - {series: 'up{instance="no-gpu"}', values: '0x20'}
    alert_rule_test:
      - {eval_time: 5m, alertname: GpuMetricsAbsent, exp_alerts: []}
      - eval_time: 15m
        alertname: GpuMetricsAbsent
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: 'gpuq has stopped on a, or finds no GPU there'}
      - eval_time: 15m
        alertname: GpuExporterDown
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: 'The GPU metrics of b cannot be scraped'}

  - name: a file that stops changing alerts
    interval: 1m
    input_series:
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/dir/gpuq.prom"}', values: '0+60x5 300x10'}
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/dir/apt.prom"}', values: '0x15'}
    alert_rule_test:
      - {eval_time: 7m, alertname: GpuMetricsStale, exp_alerts: []}
      - eval_time: 10m
        alertname: GpuMetricsStale
        exp_alerts:
          - exp_labels: {instance: a, file: /dir/gpuq.prom, severity: warning}
            exp_annotations: {summary: 'The GPU readings of a are over 2 minutes old'}

  - name: heat is judged by each GPU's own limit
    interval: 1m
    input_series:
      - {series: 'gpuq_temp_celsius{instance="a",index="0"}', values: '88x10'}
      - {series: 'gpuq_temp_limit_celsius{instance="a",index="0"}', values: '90x10'}
      - {series: 'gpuq_temp_celsius{instance="a",index="1"}', values: '88x10'}
      - {series: 'gpuq_temp_limit_celsius{instance="a",index="1"}', values: '110x10'}
    alert_rule_test:
      - {eval_time: 4m, alertname: GpuNearTemperatureLimit, exp_alerts: []}
      - eval_time: 6m
        alertname: GpuNearTemperatureLimit
        exp_alerts:
          - exp_labels: {instance: a, index: 0, severity: warning}
            exp_annotations: {summary: 'GPU 0 of a is at 88 C'}

  - name: throttling alerts for heat and not for power
    interval: 1m
    input_series:
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="thermal"}', values: '1 1 1 0 1 1 1 0 1 1 1'}
      - {series: 'gpuq_throttle{instance="a",index="1",reason="power"}', values: '1x10'}
    alert_rule_test:
      - {eval_time: 4m, alertname: GpuThrottledByHeat, exp_alerts: []}
      - eval_time: 9m
        alertname: GpuThrottledByHeat
        exp_alerts:
          - exp_labels: {instance: a, index: 0, severity: warning, cause: thermal}
            exp_annotations: {summary: 'Heat is slowing GPU 0 of a'}

  - name: each cause of a fault alerts after a minute
    interval: 1m
    input_series:
      - {series: 'gpuq_health{instance="a",index="0",level="fault"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="driver"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="ecc"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="remap"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="reset"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="slowdown"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="link"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="event"}', values: '1x10'}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuFault, exp_alerts: []}
      - {eval_time: 9m, alertname: GpuWarning, exp_alerts: []}
      - eval_time: 1m
        alertname: GpuFault
        exp_alerts:
          - exp_labels: {instance: a, index: 0, severity: critical, cause: driver}
            exp_annotations: {summary: 'GPU 0 of a has a fault: driver'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: ecc}
            exp_annotations: {summary: 'GPU 0 of a has a fault: ecc'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: remap}
            exp_annotations: {summary: 'GPU 0 of a has a fault: remap'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: reset}
            exp_annotations: {summary: 'GPU 0 of a has a fault: reset'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: slowdown}
            exp_annotations: {summary: 'GPU 0 of a has a fault: slowdown'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: link}
            exp_annotations: {summary: 'GPU 0 of a has a fault: link'}
          - exp_labels: {instance: a, index: 0, severity: critical, cause: event}
            exp_annotations: {summary: 'GPU 0 of a has a fault: event'}

  - name: each cause of a warning alerts after five
    interval: 1m
    input_series:
      - {series: 'gpuq_health{instance="a",index="0",level="warning"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="pcie"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="inforom"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="link"}', values: '1x10'}
      - {series: 'gpuq_health_detail{instance="a",index="0",cause="event"}', values: '1x10'}
    alert_rule_test:
      - {eval_time: 4m, alertname: GpuWarning, exp_alerts: []}
      - {eval_time: 9m, alertname: GpuFault, exp_alerts: []}
      - eval_time: 5m
        alertname: GpuWarning
        exp_alerts:
          - exp_labels: {instance: a, index: 0, severity: warning, cause: pcie}
            exp_annotations: {summary: 'GPU 0 of a needs a look: pcie'}
          - exp_labels: {instance: a, index: 0, severity: warning, cause: inforom}
            exp_annotations: {summary: 'GPU 0 of a needs a look: inforom'}
          - exp_labels: {instance: a, index: 0, severity: warning, cause: link}
            exp_annotations: {summary: 'GPU 0 of a needs a look: link'}
          - exp_labels: {instance: a, index: 0, severity: warning, cause: event}
            exp_annotations: {summary: 'GPU 0 of a needs a look: event'}
