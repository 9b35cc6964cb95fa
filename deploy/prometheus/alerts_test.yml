rule_files: [alerts.yml]

tests:
  - name: a finding alerts with its own severity, until its evidence is five minutes old
    interval: 1m
    input_series:
      - { series: 'rmqsniff_finding_last_seen_timestamp_seconds{instance="a", rule="queue-stuck", severity="error", group="billing"}', values: 60x20 }
      - { series: 'rmqsniff_finding_last_seen_timestamp_seconds{instance="a", rule="health-checks", severity="info"}', values: 0+60x20 }
    alert_rule_test:
      - alertname: RocketMQFinding
        eval_time: 2m
        exp_alerts:
          - exp_labels: { instance: a, rule: queue-stuck, severity: error, group: billing }
            exp_annotations: { summary: 'queue-stuck on a; for the evidence, run rmqsniff doctor there' }
      - { alertname: RocketMQFinding, eval_time: 7m }

  - name: a finding of a recorder leads to its files, newest first
    interval: 1m
    input_series:
      - { series: 'rmqsniff_finding_last_seen_timestamp_seconds{instance="a", rule="queue-stuck", severity="error"}', values: 60x20 }
      - { series: 'rmqsniff_finding_last_seen_timestamp_seconds{instance="a", rule="retry-loop", severity="warning"}', values: 60x20 }
      - { series: 'rmqsniff_saved_file_timestamp_seconds{instance="a", rule="queue-stuck", file="/r/1.pcapng"}', values: 10x20 }
      - { series: 'rmqsniff_saved_file_timestamp_seconds{instance="a", rule="queue-stuck", file="/r/2.pcapng"}', values: 50x20 }
      - { series: 'rmqsniff_saved_file_timestamp_seconds{instance="a", rule="no-route", file="/r/3.pcapng"}', values: 55x20 }
      - { series: 'rmqsniff_saved_file_timestamp_seconds{instance="b", rule="queue-stuck", file="/r/4.pcapng"}', values: 59x20 }
    alert_rule_test:
      - alertname: RocketMQFinding
        eval_time: 2m
        exp_alerts:
          - exp_labels: { instance: a, rule: queue-stuck, severity: error }
            exp_annotations: { summary: 'queue-stuck on a; the packets are there in /r/2.pcapng or /r/1.pcapng' }
          - exp_labels: { instance: a, rule: retry-loop, severity: warning }
            exp_annotations: { summary: 'retry-loop on a; the latest packets that were saved there are in /r/3.pcapng' }

  - name: a promise that stays broken alerts, and one bad moment does not
    interval: 1m
    input_series:
      - { series: 'rmqsniff_broken_promise_last_seen_timestamp_seconds{instance="a", promise="delivers", group="billing"}', values: 0+60x20 }
      - { series: 'rmqsniff_broken_promise_last_seen_timestamp_seconds{instance="a", promise="answers"}', values: 60x20 }
    alert_rule_test:
      - alertname: RocketMQPromiseBroken
        eval_time: 12m
        exp_alerts:
          - exp_labels: { instance: a, promise: delivers, severity: error, group: billing }
            exp_annotations: { summary: 'the promise delivers stays broken on a; for the figures, run rmqsniff audit there' }

  - name: failed and unanswered sends count, and other requests do not
    interval: 1m
    input_series:
      - { series: 'rmqsniff_requests_total{instance="a", request_name="SEND_MESSAGE_V2", topic="orders", status="ok"}', values: 0+90x20 }
      - { series: 'rmqsniff_requests_total{instance="a", request_name="SEND_MESSAGE_V2", topic="orders", status="error"}', values: 0+5x20 }
      - { series: 'rmqsniff_requests_total{instance="a", request_name="SEND_BATCH_MESSAGE", topic="orders", status="unanswered"}', values: 0+5x20 }
      - { series: 'rmqsniff_requests_total{instance="a", request_name="SEND_MESSAGE", topic="stock", status="ok"}', values: 0+99x20 }
      - { series: 'rmqsniff_requests_total{instance="a", request_name="SEND_MESSAGE", topic="stock", status="error"}', values: 0+1x20 }
      - { series: 'rmqsniff_requests_total{instance="a", request_name="PULL_MESSAGE", topic="stock", status="error"}', values: 0+50x20 }
    alert_rule_test:
      - alertname: RocketMQSendsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: a, topic: orders, severity: error }
            exp_annotations: { summary: '10% of the sends to orders fail on a' }

  - name: only the broker with slow sends alerts
    interval: 1m
    input_series:
      - { series: 'rmqsniff_latency_seconds_bucket{instance="a", request_name="SEND_MESSAGE_V2", le="1"}', values: 0+95x20 }
      - { series: 'rmqsniff_latency_seconds_bucket{instance="a", request_name="SEND_MESSAGE_V2", le="3"}', values: 0+100x20 }
      - { series: 'rmqsniff_latency_seconds_bucket{instance="a", request_name="SEND_MESSAGE_V2", le="+Inf"}', values: 0+100x20 }
      - { series: 'rmqsniff_latency_seconds_bucket{instance="b", request_name="SEND_MESSAGE_V2", le="1"}', values: 0+999x20 }
      - { series: 'rmqsniff_latency_seconds_bucket{instance="b", request_name="SEND_MESSAGE_V2", le="3"}', values: 0+1000x20 }
      - { series: 'rmqsniff_latency_seconds_bucket{instance="b", request_name="SEND_MESSAGE_V2", le="+Inf"}', values: 0+1000x20 }
    alert_rule_test:
      - alertname: RocketMQSendsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: 'More than 1% of the sends take over a second on a' }

  - name: a backlog that shrinks is let be
    interval: 1m
    input_series:
      - { series: 'rmqsniff_consumer_lag_messages{group="billing", topic="orders"}', values: 20000+1000x20 }
      - { series: 'rmqsniff_consumer_lag_messages{group="shipping", topic="orders"}', values: 90000-1000x20 }
    alert_rule_test:
      - alertname: RocketMQConsumerBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { group: billing, topic: orders, severity: warning }
            exp_annotations: { summary: 'billing is 35k messages behind on orders, and is not catching up' }

  - name: a monitor that is down, at its end or dropping packets alerts
    interval: 1m
    input_series:
      - { series: 'up{job="rmqsniff", instance="a"}', values: 0x20 }
      - { series: 'up{job="node", instance="a"}', values: 0x20 }
      - { series: 'rmqsniff_capturing{job="rmqsniff", instance="b"}', values: 0x20 }
      - { series: 'rmqsniff_capturing{job="rmqsniff", instance="c"}', values: 1x20 }
      - { series: 'rmqsniff_packets_total{instance="c"}', values: 0+100000x20 }
      - { series: 'rmqsniff_dropped_packets_total{instance="c"}', values: 0+500x20 }
      - { series: 'rmqsniff_packets_total{instance="d"}', values: 0+100000x20 }
      - { series: 'rmqsniff_dropped_packets_total{instance="d"}', values: 0+5x20 }
    alert_rule_test:
      - alertname: RmqsniffNotCapturing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: rmqsniff, instance: a, severity: warning }
            exp_annotations: { summary: 'The monitor on a is down, or its source has ended' }
          - exp_labels: { job: rmqsniff, instance: b, severity: warning }
            exp_annotations: { summary: 'The monitor on b is down, or its source has ended' }
      - alertname: RmqsniffDroppingPackets
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: c, severity: warning }
            exp_annotations: { summary: 'The counts of c are too low; give it a larger buffer (-B) or a narrower capture filter' }

  - name: unread queues alert, and so does a gone group whose topic goes on
    interval: 1m
    input_series:
      - { series: 'rmqsniff_consumer_unread_queues{group="billing", topic="orders"}', values: 4x30 }
      - { series: 'rmqsniff_consumer_unread_queues{group="shipping", topic="orders"}', values: 0x30 }
      - { series: 'rmqsniff_consumer_lag_messages{group="audit", topic="orders"}', values: 0+60x30 }
      - { series: 'rmqsniff_consumer_group_gone{group="audit", topic="orders"}', values: 1x30 }
      - { series: 'rmqsniff_consumer_lag_messages{group="import", topic="files"}', values: 3x30 }
      - { series: 'rmqsniff_consumer_group_gone{group="import", topic="files"}', values: 1x30 }
    alert_rule_test:
      - alertname: RocketMQQueuesUnread
        eval_time: 6m
        exp_alerts:
          - exp_labels: { group: billing, topic: orders, severity: warning }
            exp_annotations: { summary: 'billing does not read 4 of the queues of orders' }
      - alertname: RocketMQGroupGone
        eval_time: 25m
        exp_alerts:
          - exp_labels: { group: audit, topic: orders, severity: warning }
            exp_annotations: { summary: 'audit has no member left, and orders still takes messages' }

  - name: a shortage of memory alerts, and labels that are folded do not
    interval: 1m
    input_series:
      - { series: 'rmqsniff_limit_reached_total{instance="a", limit="open_requests"}', values: 0+100x20 }
      - { series: 'rmqsniff_limit_reached_total{instance="b", limit="labels"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: RmqsniffShortOfMemory
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: 'Lag and findings of a may be missing; see rmqsniff_given_up_total, and raise --memory' }
