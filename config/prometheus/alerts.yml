# Alerts on v2xauthd, for rule_files in prometheus.yml. They expect the scrape job to be called v2xauth.
groups:
  - name: v2xauth
    rules:
      - record: instance:v2xauth_offered:rate5m
        expr: >-
          sum by (job, instance) (rate(v2xauth_frames_total{outcome!~"ignored|unsigned|skipped|duplicate"}[5m]))
          + sum by (job, instance) (rate(v2xauth_kernel_drops_total[5m]))
      - record: instance:v2xauth_verification_ratio:rate5m
        expr: >-
          sum by (job, instance) (rate(v2xauth_frames_total{outcome="verified"}[5m]))
          / (instance:v2xauth_offered:rate5m > 0)
      - record: instance:v2xauth_in_time_ratio:rate5m
        expr: >-
          1 - (sum by (job, instance) (rate(v2xauth_frames_total{outcome=~"expired|overload"}[5m]))
          + sum by (job, instance) (rate(v2xauth_kernel_drops_total[5m])))
          / (instance:v2xauth_offered:rate5m > 0)

      - alert: V2xauthDown
        expr: up{job="v2xauth"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The daemon does not answer."}

      - alert: V2xauthRestarting
        expr: changes(v2xauth_start_time_seconds[30m]) > 2
        labels: {severity: warning}
        annotations: {summary: "The daemon keeps restarting; see its journal."}

      - alert: V2xauthLosingMessages
        expr: instance:v2xauth_in_time_ratio:rate5m < 0.99
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of messages are not checked in time."}

      # Each new pseudonym starts with a few unknown_signer, so a healthy road stays below 1.
      - alert: V2xauthFewVerified
        expr: instance:v2xauth_verification_ratio:rate5m < 0.8 and instance:v2xauth_offered:rate5m > 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 20% of messages are not verified; see their outcomes."}

      - alert: V2xauthForgeries
        expr: sum without (outcome) (rate(v2xauth_frames_total{outcome=~"bad_signature|bad_certificate|bad_address"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Forged or damaged messages arrive on {{ $labels.source }}."}

      - alert: V2xauthBackendFailed
        expr: v2xauth_backend_up == 0
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.backend }} back end is set aside until a restart."}

      - alert: V2xauthSourceDown
        expr: v2xauth_source_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.source }} is not open."}

      # Raise these times for a road that is empty at night.
      - alert: V2xauthSourceSilent
        expr: time() - v2xauth_source_last_heard_timestamp_seconds > 3600
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Nothing has been heard on {{ $labels.source }} for an hour or more."}

      - alert: V2xauthClockSkew
        expr: abs(v2xauth_source_clock_skew_seconds) > 1 and time() - v2xauth_source_last_heard_timestamp_seconds < 60
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The clocks on {{ $labels.source }} differ from this box's by over a second."}

      # The trouble is silent, unsigned, clock or refused. `v2xauth top` says what to do.
      - alert: V2xauthUnitInTrouble
        expr: v2xauth_sender_trouble == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The unit {{ $labels.name }} has the trouble {{ $labels.trouble }}."}

      - alert: V2xauthForgeriesAtUnit
        expr: sum without (outcome) (rate(v2xauth_sender_frames_total{outcome=~"bad_signature|bad_certificate"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The unit {{ $labels.name }} hears forged or damaged messages."}

      - alert: V2xauthSlowClient
        expr: rate(v2xauth_client_drops_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "An application reads too slowly, and loses messages."}

      - alert: V2xauthForwardFailing
        expr: rate(v2xauth_forwarded_total{result="failed"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Messages cannot be sent to {{ $labels.address }}."}

      - alert: V2xauthReloadRefused
        expr: v2xauth_last_reload_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The files on disk were refused, and may stop the next start."}

      - alert: V2xauthAnchorEnding
        expr: v2xauth_trust_expiry_timestamp_seconds{kind="anchor"} - time() < 30 * 86400
        labels: {severity: warning}
        annotations: {summary: "The anchor {{ $labels.name }} has less than 30 days left."}

      - alert: V2xauthListDue
        expr: v2xauth_trust_expiry_timestamp_seconds{kind!="anchor"} - time() < 86400
        labels: {severity: warning}
        annotations: {summary: "The successor of {{ $labels.name }} is due within a day, or overdue."}

      - alert: V2xauthListsStale
        expr: v2xauth_trust_overdue_lists > 0
        for: 1d
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} lists are overdue, so revocations may be missed."}

      - alert: V2xauthTrustUpdateFailing
        expr: v2xauth_trust_update_failures > 0
        for: 1d
        labels: {severity: warning}
        annotations: {summary: "Some lists could not be fetched for a day; see `v2xauth trust status`."}

      - alert: V2xauthTrustUpdateStopped
        expr: time() - (v2xauth_trust_update_timestamp_seconds > 0) > 2 * 86400
        labels: {severity: warning}
        annotations: {summary: "No update has run for two days; see v2xauth-trust-update.timer."}

      - alert: V2xauthSigningEnding
        expr: v2xauth_signing_end_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "The certificates for signing PSID {{ $labels.service }} last for less than a week."}

      - alert: V2xauthSigningRefused
        expr: rate(v2xauth_signing_requests_total{result="refused"}[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Messages are not being signed; the daemon's log says why."}

      - alert: V2xauthRecordingsPass
        expr: v2xauth_recordings_pass == 1
        labels: {severity: critical}
        annotations: {summary: "The daemon's clock setting lets replayed messages pass."}
