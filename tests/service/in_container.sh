#!/usr/bin/env bash
# What tools/service-check runs as root, under the systemd of a new container. Do not run it anywhere else.
set -Eeuo pipefail
trap 'echo "FAILED in line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 30 -u v2xauthd -u v2xauth-mqtt' ERR
export DEBIAN_FRONTEND=noninteractive
config=/etc/v2xauth/v2xauth.toml
cd /root

property() { systemctl show --value --property "$1" v2xauthd; }
has() { grep -c -- "$1" >/dev/null; }
fails() { ! "$@" >/dev/null 2>&1; }
wait_until() {
  for _ in {1..300}; do
    if eval "$1" >/dev/null 2>&1; then return; fi
    sleep 0.2
  done
  false
}
verifies() {
  v2xauth replay --live road --count 200 --forged 0.05 --rate 1000 --socket /run/v2xauth/v2xauthd.sock --json "$@" >replayed
  has '"verified":190,' <replayed || { cat replayed && v2xauth stats && false; }
}
capabilities() { sed -n 's/^CapEff:\s*0*//p' "/proc/$(property MainPID)/status"; }
drop_in() {
  rm -rf /etc/systemd/system/v2xauthd.service.d
  install -D -t /etc/systemd/system/v2xauthd.service.d "/usr/share/v2xauth/drop-ins/$1.conf"
  systemctl daemon-reload
  systemctl restart v2xauthd
}

if [[ -e earlier.deb ]]; then
  echo "The earlier release runs, with a configuration of the operator's"
  apt-get install -qq -y --no-install-recommends ./earlier.deb >/dev/null 2>&1
  v2xauth generate --out road --count 0 >/dev/null
  cp road/trust/* /etc/v2xauth/trust/
  sed -i 's/127.0.0.1:9000"/127.0.0.1:9001"/' $config
  systemctl reload v2xauthd
  verifies --udp 127.0.0.1:9001

  echo "The upgrade keeps that configuration, and the new daemon verifies with it"
  before=$(property MainPID)
  cp $config mine.toml
  apt-get install -qq -y --no-install-recommends -o Dpkg::Options::=--force-confold ./v2xauth.deb >/dev/null 2>&1
  cmp $config mine.toml
  [[ $(property MainPID) != "$before" && $(property UnitFileState) == enabled ]]
  verifies --udp 127.0.0.1:9001
  v2xauth journal --events | has "$(v2xauthd --version) is ready"
  echo "All passed."
  exit
fi

echo "The package installs without CUDA or OpenCL, and the service becomes ready"
apt-get install -qq -y --no-install-recommends ./v2xauth.deb >/dev/null 2>&1
ldconfig -p | fails grep -i -e libopencl -e libcuda
[[ $(property ActiveState) == active && $(property UnitFileState) == enabled ]]
[[ $(stat -c %U "/proc/$(property MainPID)") == v2xauth && $(capabilities) == 2000 ]]
systemd-analyze security --threshold=20 v2xauthd | tail -n 1

echo "A root that is put in the trust directory counts without a command"
v2xauth generate --out road --count 0 >/dev/null
cp road/trust/* /etc/v2xauth/trust/
wait_until "v2xauth stats | has 'trust  *1 anchor'"
verifies --udp 127.0.0.1:9000

echo "A reload adds an interface"
first=$(property MainPID)
ip link add radio type veth peer name air
ip link set radio up
ip link set air up
sed -i 's/^#interfaces = .*/interfaces = ["radio"]/' $config
systemctl reload v2xauthd
wait_until "journalctl -u v2xauthd | has 'capturing on radio'"
verifies --interface air

echo "A bad file fails the reload, and the old state stays"
cp $config good.toml
sed -i 's/^threads = /thraeds = /' $config
fails systemctl reload v2xauthd
wait_until "journalctl -u v2xauthd -p err | has 'did you mean threads'"
verifies --interface air
[[ $(property MainPID) == "$first" ]]
cp good.toml $config

echo "Metrics are served, and the status has the ratio"
exec 3<>/dev/tcp/127.0.0.1/21609
printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
has '^v2xauth_verification_ratio 0.9[45]' <&3
exec 3<&-
wait_until "property StatusText | has '95.00% verified'"

echo "The daemon's group may read but not control, and others may do neither"
useradd --groups v2xauth application
runuser -u application -- v2xauth stats >/dev/null
fails runuser -u application -- v2xauth reload
fails runuser -u nobody -- v2xauth stats

echo "The watchdog leaves an idle daemon alone, and restarts a frozen one"
sleep 12
[[ $(property MainPID) == "$first" ]]
kill -STOP "$first"
wait_until "[[ \$(property NRestarts) == 1 && \$(property ActiveState) == active ]]"
journalctl -u v2xauthd | has 'Watchdog timeout'
verifies --interface air

echo "A group of operators can be let in"
groupadd operators
usermod -aG operators v2xauth
useradd --groups operators watcher
sed -i 's/^#group = "v2x-operators"/group = "operators"/' $config
systemctl restart v2xauthd
runuser -u watcher -- v2xauth reload >/dev/null
fails runuser -u watcher -- v2xauth stats

echo "The bridge's service publishes"
apt-get install -qq -y --no-install-recommends mosquitto mosquitto-clients busybox >/dev/null 2>&1
echo 'OPTIONS=--broker 127.0.0.1 --site box' >/etc/v2xauth/mqtt.conf
systemctl start mosquitto v2xauth-mqtt
mosquitto_sub -h 127.0.0.1 -t v2xauth/box/cam -C 1 -W 60 >published &
wait_until "v2xauth replay --live road --count 5 --interface air && has '\"outcome\":\"verified\"' <published"

echo "It runs under each drop-in"
getent group render >/dev/null || groupadd --system render
for name in gpu jetson; do
  drop_in $name
  verifies --interface air
done
sed -i 's/^install_neighbours = false/install_neighbours = true/' $config
drop_in neighbours
[[ $(capabilities) == 3000 ]]
v2xauth generate --out link --scheme send --count 0 >/dev/null
wait_until "v2xauth replay --live link --scheme send --vehicles 4 --count 20 --interface air && ip -6 neigh show dev radio | has 06:5e:4d.*PERMANENT"

echo "The timer is off until it is enabled, and the update's unit fetches lists that the daemon takes up"
[[ $(systemctl is-enabled v2xauth-trust-update.timer || true) == disabled ]]
systemd-analyze security --threshold=20 v2xauth-trust-update.service | tail -n 1
manager=$(v2xauth pki manager --out lab/manager | cut -d' ' -f3)
v2xauth pki root --out lab/root >/dev/null
v2xauth pki list --out "site/getectl/${manager^^}" --signer lab/manager --url http://localhost:8000 --add lab/root >/dev/null
install -D lab/manager.oer site/gettlmcertificate/index.html
busybox httpd -p 127.0.0.1:8000 -h site
v2xauth trust init --config $config --from http://localhost:8000 --fingerprint "$manager" >/dev/null
systemctl enable --quiet --now v2xauth-trust-update.timer
systemctl start v2xauth-trust-update
[[ $(stat -c %U "/etc/v2xauth/trust/v2xauth-fetched/ectl-$manager.oer") == v2xauth-trust ]]
wait_until "v2xauth stats | has 'trust  *3 anchors'"
rm -r /etc/v2xauth/trust/{v2xauth-fetched,manager-*}

echo "An upgrade keeps the configuration, and restarts the service"
before=$(property MainPID)
cp $config mine.toml
dpkg-deb --raw-extract v2xauth.deb next
sed -i 's/^Version: .*/&.1/' next/DEBIAN/control
dpkg-deb -Znone --build next next.deb >/dev/null
dpkg --install next.deb >/dev/null
cmp $config mine.toml
[[ $(property MainPID) != "$before" ]]
verifies --interface air

echo "It stops cleanly, and a purge leaves the trust directory"
systemctl stop v2xauthd
[[ $(property Result) == success ]]
wait_until "journalctl -u v2xauthd -n 5 | has 'stopped after'"
dpkg --purge v2xauth >/dev/null 2>&1
[[ ! -e $config && ! -e /usr/bin/v2xauthd ]]
diff -r road/trust /etc/v2xauth/trust

echo "All passed."
