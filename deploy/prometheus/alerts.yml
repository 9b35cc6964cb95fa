# These rules expect the monitors to be scraped under the job name "rmqsniff".
groups:
  - name: rocketmq
    rules:
      - alert: RocketMQFinding
        expr: time() - rmqsniff_finding_last_seen_timestamp_seconds{severity!="info"} < 300
        annotations:
          # Only record --listen has files. An effect of another finding is in that one's file.
          summary: >-
            {{ $labels.rule }} on {{ $labels.instance }};
            {{ with printf "sort_desc(topk(3, rmqsniff_saved_file_timestamp_seconds{instance=%q, rule=%q}))" $labels.instance $labels.rule | query -}}
            the packets are there in {{ range $i, $saved := . }}{{ if $i }} or {{ end }}{{ $saved.Labels.file }}{{ end }}
            {{- else }}{{ with printf "topk(1, rmqsniff_saved_file_timestamp_seconds{instance=%q})" $labels.instance | query -}}
            the latest packets that were saved there are in {{ . | first | label "file" }}
            {{- else }}for the evidence, run rmqsniff doctor there{{ end }}{{ end }}

      - alert: RocketMQPromiseBroken
        expr: time() - rmqsniff_broken_promise_last_seen_timestamp_seconds < 120
        for: 10m
        labels: { severity: error }
        annotations:
          summary: 'the promise {{ $labels.promise }} stays broken on {{ $labels.instance }}; for the figures, run rmqsniff audit there'

      - alert: RocketMQSendsFailing
        expr: |
          sum by (instance, topic) (rate(rmqsniff_requests_total{request_name=~"SEND_(BATCH_)?MESSAGE(_V2)?|SendMessage", status=~"error|unanswered"}[5m]))
            / sum by (instance, topic) (rate(rmqsniff_requests_total{request_name=~"SEND_(BATCH_)?MESSAGE(_V2)?|SendMessage"}[5m])) > 0.05
        for: 5m
        labels: { severity: error }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the sends to {{ $labels.topic }} fail on {{ $labels.instance }}'

      - alert: RocketMQSendsSlow
        expr: |
          histogram_quantile(0.99, sum by (instance, le)
            (rate(rmqsniff_latency_seconds_bucket{request_name=~"SEND_(BATCH_)?MESSAGE(_V2)?|SendMessage"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'More than 1% of the sends take over a second on {{ $labels.instance }}'

      - alert: RocketMQConsumerBehind
        expr: rmqsniff_consumer_lag_messages > 10000 and deriv(rmqsniff_consumer_lag_messages[10m]) >= 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.group }} is {{ $value | humanize }} messages behind on {{ $labels.topic }}, and is not catching up'

      - alert: RocketMQQueuesUnread
        expr: rmqsniff_consumer_unread_queues > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.group }} does not read {{ $value }} of the queues of {{ $labels.topic }}'

      - alert: RocketMQGroupGone
        expr: delta(rmqsniff_consumer_lag_messages[10m]) > 0 and rmqsniff_consumer_group_gone == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.group }} has no member left, and {{ $labels.topic }} still takes messages'

  - name: rmqsniff
    rules:
      - alert: RmqsniffNotCapturing
        expr: up{job="rmqsniff"} == 0 or rmqsniff_capturing == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The monitor on {{ $labels.instance }} is down, or its source has ended'

      - alert: RmqsniffDroppingPackets
        expr: rate(rmqsniff_dropped_packets_total[5m]) > 0.001 * rate(rmqsniff_packets_total[5m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The counts of {{ $labels.instance }} are too low; give it a larger buffer (-B) or a narrower capture filter'

      - alert: RmqsniffShortOfMemory
        expr: sum by (instance) (increase(rmqsniff_limit_reached_total{limit=~"doctor|buffers|connections|open_requests"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Lag and findings of {{ $labels.instance }} may be missing; see rmqsniff_given_up_total, and raise --memory'
