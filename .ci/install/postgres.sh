# PostgreSQL's programs, and PgBouncer. The tests start servers of their own.
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
test -x /usr/sbin/pgbouncer || apt_install pgbouncer
