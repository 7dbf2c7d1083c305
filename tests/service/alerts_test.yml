# For promtool: each alert is quiet at first, and fires later.
rule_files: [../../config/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="v2xauth"}', values: '1x9 0x20'}
    alert_rule_test:
      - {alertname: V2xauthDown, eval_time: 11m}
      - alertname: V2xauthDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: critical}
            exp_annotations: {summary: "The daemon does not answer."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_start_time_seconds{job="v2xauth"}', values: '1x4 2x4 3x4 4x4'}
    alert_rule_test:
      - {alertname: V2xauthRestarting, eval_time: 14m}
      - alertname: V2xauthRestarting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning}
            exp_annotations: {summary: "The daemon keeps restarting; see its journal."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="verified",job="v2xauth"}', values: '0+6000x40'}
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="expired",job="v2xauth"}', values: '0+50x40'}
      - {series: 'v2xauth_kernel_drops_total{source="wlan0",job="v2xauth"}', values: '0x15 50+50x24'}
    alert_rule_test:
      - {alertname: V2xauthLosingMessages, eval_time: 15m}
      - alertname: V2xauthLosingMessages
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: critical}
            exp_annotations: {summary: "Over 1% of messages are not checked in time."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="verified",job="v2xauth"}', values: '0+600x60'}
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="unsigned",job="v2xauth"}', values: '0+9000x60'}
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="duplicate",job="v2xauth"}', values: '0+900x60'}
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="unknown_issuer",job="v2xauth"}', values: '0x25 200+200x34'}
      - {series: 'v2xauth_kernel_drops_total{source="wlan0",job="v2xauth"}', values: '0x60'}
    alert_rule_test:
      - {alertname: V2xauthFewVerified, eval_time: 25m}
      - alertname: V2xauthFewVerified
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning}
            exp_annotations: {summary: "Over 20% of messages are not verified; see their outcomes."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_frames_total{source="wlan0",outcome="bad_signature",job="v2xauth"}', values: '0+30x15 600+120x20'}
    alert_rule_test:
      - {alertname: V2xauthForgeries, eval_time: 15m}
      - alertname: V2xauthForgeries
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, source: wlan0}
            exp_annotations: {summary: "Forged or damaged messages arrive on wlan0."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_backend_up{backend="cuda",job="v2xauth"}', values: '1x5 0x5'}
    alert_rule_test:
      - {alertname: V2xauthBackendFailed, eval_time: 5m}
      - alertname: V2xauthBackendFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, backend: cuda}
            exp_annotations: {summary: "The cuda back end is set aside until a restart."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_source_up{source="wlan0",job="v2xauth"}', values: '1x9 0x10'}
    alert_rule_test:
      - {alertname: V2xauthSourceDown, eval_time: 13m}
      - alertname: V2xauthSourceDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: critical, source: wlan0}
            exp_annotations: {summary: "wlan0 is not open."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_source_last_heard_timestamp_seconds{source="wlan0",job="v2xauth"}', values: '0+60x130 7800x130'}
    alert_rule_test:
      - {alertname: V2xauthSourceSilent, eval_time: 130m}
      - alertname: V2xauthSourceSilent
        eval_time: 255m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, source: wlan0}
            exp_annotations: {summary: "Nothing has been heard on wlan0 for an hour or more."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_source_clock_skew_seconds{source="wlan0",job="v2xauth"}', values: '-0.1x15 -5x20'}
      - {series: 'v2xauth_source_last_heard_timestamp_seconds{source="wlan0",job="v2xauth"}', values: '0+60x36'}
    alert_rule_test:
      - {alertname: V2xauthClockSkew, eval_time: 15m}
      - alertname: V2xauthClockSkew
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, source: wlan0}
            exp_annotations: {summary: "The clocks on wlan0 differ from this box's by over a second."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_client_drops_total{job="v2xauth"}', values: '0 9x19 10+1x20'}
    alert_rule_test:
      - {alertname: V2xauthSlowClient, eval_time: 18m}
      - alertname: V2xauthSlowClient
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning}
            exp_annotations: {summary: "An application reads too slowly, and loses messages."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_forwarded_total{address="ode:46800",result="sent",job="v2xauth"}', values: '0+9x40'}
      - {series: 'v2xauth_forwarded_total{address="ode:46800",result="failed",job="v2xauth"}', values: '0x19 1+1x20'}
    alert_rule_test:
      - {alertname: V2xauthForwardFailing, eval_time: 18m}
      - alertname: V2xauthForwardFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, address: 'ode:46800', result: failed}
            exp_annotations: {summary: "Messages cannot be sent to ode:46800."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_last_reload_refused{job="v2xauth"}', values: '0x9 1x10'}
    alert_rule_test:
      - {alertname: V2xauthReloadRefused, eval_time: 12m}
      - alertname: V2xauthReloadRefused
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning}
            exp_annotations: {summary: "The files on disk were refused, and may stop the next start."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_trust_expiry_timestamp_seconds{kind="anchor",name="root",job="v2xauth"}', values: '2592600x20'}
      - {series: 'v2xauth_trust_expiry_timestamp_seconds{kind="trust_list",name="ctl",job="v2xauth"}', values: '100000x20'}
    alert_rule_test:
      - {alertname: V2xauthAnchorEnding, eval_time: 9m}
      - alertname: V2xauthAnchorEnding
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, kind: anchor, name: root}
            exp_annotations: {summary: "The anchor root has less than 30 days left."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_trust_expiry_timestamp_seconds{kind="revocation_list",name="crl",job="v2xauth"}', values: '87000x20'}
    alert_rule_test:
      - {alertname: V2xauthListDue, eval_time: 9m}
      - alertname: V2xauthListDue
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning, kind: revocation_list, name: crl}
            exp_annotations: {summary: "The successor of crl is due within a day, or overdue."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_recordings_pass{job="v2xauth"}', values: '0x5 1x5'}
    alert_rule_test:
      - {alertname: V2xauthRecordingsPass, eval_time: 5m}
      - alertname: V2xauthRecordingsPass
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: critical}
            exp_annotations: {summary: "The daemon's clock setting lets replayed messages pass."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_trust_overdue_lists{job="v2xauth"}', values: '0x59 2x1500'}
      - {series: 'v2xauth_trust_update_failures{job="v2xauth"}', values: '0x59 1x1500'}
    alert_rule_test:
      - {alertname: V2xauthListsStale, eval_time: 24h}
      - {alertname: V2xauthTrustUpdateFailing, eval_time: 24h}
      - alertname: V2xauthListsStale
        eval_time: 1510m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: critical}
            exp_annotations: {summary: "2 lists are overdue, so revocations may be missed."}
      - alertname: V2xauthTrustUpdateFailing
        eval_time: 1510m
        exp_alerts:
          - exp_labels: {job: v2xauth, severity: warning}
            exp_annotations: {summary: "Some lists could not be fetched for a day; see `v2xauth trust status`."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_trust_update_timestamp_seconds{job="v2xauth",instance="stopped"}', values: '600x3000'}
      - {series: 'v2xauth_trust_update_timestamp_seconds{job="v2xauth",instance="never"}', values: '0x3000'}
    alert_rule_test:
      - {alertname: V2xauthTrustUpdateStopped, eval_time: 48h}
      - alertname: V2xauthTrustUpdateStopped
        eval_time: 49h
        exp_alerts:
          - exp_labels: {job: v2xauth, instance: stopped, severity: warning}
            exp_annotations: {summary: "No update has run for two days; see v2xauth-trust-update.timer."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_sender_trouble{sender="192.0.2.1",name="north",trouble="none"}', values: '0x30'}
      - {series: 'v2xauth_sender_trouble{sender="192.0.2.2",name="south",trouble="silent"}', values: '_x10 1x20'}
      - {series: 'v2xauth_sender_frames_total{sender="192.0.2.1",name="north",outcome="bad_signature"}', values: '0+30x15 600+120x20'}
    alert_rule_test:
      - {alertname: V2xauthUnitInTrouble, eval_time: 13m}
      - alertname: V2xauthUnitInTrouble
        eval_time: 16m
        exp_alerts:
          - exp_labels: {sender: 192.0.2.2, name: south, trouble: silent, severity: warning}
            exp_annotations: {summary: "The unit south has the trouble silent."}
      - {alertname: V2xauthForgeriesAtUnit, eval_time: 15m}
      - alertname: V2xauthForgeriesAtUnit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {sender: 192.0.2.1, name: north, severity: warning}
            exp_annotations: {summary: "The unit north hears forged or damaged messages."}
  - interval: 1m
    input_series:
      - {series: 'v2xauth_signing_end_timestamp_seconds{service="32"}', values: '605400x30'}
      - {series: 'v2xauth_signing_requests_total{result="signed"}', values: '0+60x30'}
      - {series: 'v2xauth_signing_requests_total{result="refused"}', values: '0x15 1+1x15'}
    alert_rule_test:
      - {alertname: V2xauthSigningEnding, eval_time: 9m}
      - alertname: V2xauthSigningEnding
        eval_time: 11m
        exp_alerts:
          - exp_labels: {service: "32", severity: warning}
            exp_annotations: {summary: "The certificates for signing PSID 32 last for less than a week."}
      - {alertname: V2xauthSigningRefused, eval_time: 15m}
      - alertname: V2xauthSigningRefused
        eval_time: 25m
        exp_alerts:
          - exp_labels: {result: refused, severity: critical}
            exp_annotations: {summary: "Messages are not being signed; the daemon's log says why."}
