# PostgreSQL's programs. The tests start servers of their own.
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
