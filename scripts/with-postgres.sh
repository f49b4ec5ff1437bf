#!/usr/bin/env bash
# Runs a command with TEST_DATABASE_URL pointing at a throwaway cluster of Debian's Postgres.
set -euo pipefail

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
if [[ ! -x $bin/initdb ]]; then
  echo "Postgres is not in /usr/lib/postgresql. Install it, or set TEST_DATABASE_URL yourself." >&2
  exit 1
fi
folder=$(mktemp -d /tmp/tardigrade-postgres.XXXXXX)
owner=(env -C "$folder")
# Postgres refuses to run as root.
if ((EUID == 0)); then
  chown postgres "$folder"
  owner+=(runuser -u postgres --)
fi

stop() {
  "${owner[@]}" "$bin/pg_ctl" stop -s -D data -m immediate || true
  rm -rf "$folder"
}
trap stop EXIT

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => {
  process.stdout.write(`${s.address().port}`);
  s.close();
})')
"${owner[@]}" "$bin/initdb" -D data -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
"${owner[@]}" "$bin/pg_ctl" start -s -w -D data -l log -o "-h 127.0.0.1 -p $port -k $folder -F"

TEST_DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres" "$@"
