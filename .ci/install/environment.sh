# A real PostgreSQL, which the tests of `environment.start` run inside bubblewrap.
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
