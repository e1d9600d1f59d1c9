//! Dumps that real servers have written, converted, and loaded again. Each server is private, and has only a Unix socket.

use crate::sandbox::Sandbox;

const TEXTS: [&str; 6] = ["張誠", "許功蓋", "誠'功\\n\"許\\", "訂單已經出貨\n第二行\t完", "it's", ""];
const FOLDED: (&str, &str) = ("ＩＴ「Ｓ」顯卡", "IT'S\\显卡");
const PIPELINE: &str = "stage = [{ type = 'halfwidth', fold = ['alnum'] }, { type = 'map', entries = { '顯' = '显', '「' = \"'\", '」' = '\\' } }]";

/// Every byte before each one that needs an escape, and bytes that happen to be text.
fn blobs() -> Vec<Vec<u8>> {
    let pairs = |second: u8| (0..=255).flat_map(|first| [first, second]).collect();
    vec![pairs(b'\\'), pairs(b'\''), pairs(0), b"\xb0\xa1".into(), b"\xa5\\".into(), b"plain".into(), Vec::new()]
}

/// The values of each row, and the rows in hex as they should be afterwards, with or without the pipeline's stages.
fn rows(text_sql: fn(&str) -> String, blob_sql: fn(&str) -> String, is_folded: bool) -> (String, String) {
    let texts = TEXTS.iter().map(|&text| (text, text)).chain([(FOLDED.0, if is_folded { FOLDED.1 } else { FOLDED.0 })]);
    let mut values = vec!["(0, NULL, NULL)".to_owned()];
    let mut expected = "0\tnull\tnull\n".to_owned();
    for (id, ((given, wanted), blob)) in (1..).zip(texts.zip(blobs())) {
        values.push(format!("({id}, {}, {})", text_sql(&hex::encode(given)), blob_sql(&hex::encode(&blob))));
        expected += &format!("{id}\t{}\t{}\n", hex::encode(wanted), hex::encode(blob));
    }
    (values.join(", "), expected)
}

/// `script` loads `rows.sql`, and defines `round_trip CHARSET PIPELINE`, which prints the rows that come back.
fn check(script: &str, text_sql: fn(&str) -> String, blob_sql: fn(&str) -> String) {
    let sandbox = Sandbox::new();
    let (values, plain) = rows(text_sql, blob_sql, false);
    let (_, folded) = rows(text_sql, blob_sql, true);
    sandbox.write("rows.sql", format!("INSERT INTO t VALUES {values};")).write("p.toml", PIPELINE);
    let trips =
        "for charset in gbk big5; do for pipeline in to-utf8 p.toml; do round_trip $charset $pipeline; done; done";
    let printed = sandbox.run(&format!("{script}\n{trips}")).text();
    let expected = (plain + &folded).repeat(2);
    for (line, (printed, expected)) in printed.lines().zip(expected.lines()).enumerate() {
        assert_eq!(printed, expected, "line {line}");
    }
    assert_eq!(printed.lines().count(), expected.lines().count());
}

#[test]
#[ignore = "needs MariaDB"]
fn mariadb_loads_a_converted_dump() {
    let script = r#"
        PATH=$PATH:/usr/sbin
        mariadb-install-db --no-defaults --datadir="$PWD/data" --auth-root-authentication-method=normal --skip-test-db >&2
        mariadbd --no-defaults --datadir="$PWD/data" --socket="$PWD/socket" --skip-networking --user="$(id -un)" >&2 &
        trap "kill $!; wait" EXIT
        client=(--no-defaults --socket="$PWD/socket" --user=root)
        for _ in $(seq 600); do mariadb "${client[@]}" -e 'DO 1' 2>/dev/null && break; sleep 0.1; done
        mariadb "${client[@]}" -e "CREATE DATABASE old; CREATE DATABASE new;
            CREATE TABLE old.t (id int PRIMARY KEY, name text, data blob) CHARSET utf8mb4"
        mariadb "${client[@]}" old < rows.sql
        round_trip() {
            mariadb-dump "${client[@]}" --default-character-set=$1 old > dump.sql
            hanpipe run $2 dump.sql | mariadb "${client[@]}" new
            mariadb "${client[@]}" -NB new -e "SELECT id, IFNULL(LOWER(HEX(name)), 'null'), IFNULL(LOWER(HEX(data)), 'null') FROM t"
        }"#;
    check(script, |hex| format!("_utf8mb4 X'{hex}'"), |hex| format!("X'{hex}'"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_loads_a_converted_dump() {
    let script = r#"
        PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1):$PATH
        mkdir server
        # The server refuses to run as root.
        as_owner() { if [ "$(id -u)" = 0 ]; then /usr/sbin/runuser -u postgres -- "$@"; else "$@"; fi; }
        if [ "$(id -u)" = 0 ]; then chmod a+x .; chown postgres server; fi
        export PGHOST=$PWD/server PGPORT=5432 PGUSER=test PGDATA=$PWD/server/data
        as_owner initdb --no-sync --encoding=UTF8 --locale=C --auth=trust --username=test >&2
        as_owner pg_ctl start --wait --log="$PGHOST/log" -o "-c listen_addresses= -k $PGHOST" >&2
        trap 'as_owner pg_ctl stop --mode=immediate >&2' EXIT
        sql() { psql -XqAt -F $'\t' -v ON_ERROR_STOP=1 "$@"; }
        sql postgres -c 'CREATE DATABASE old' -c 'CREATE DATABASE new'
        sql old -c 'CREATE TABLE t (id int, name text, data bytea)' -f rows.sql
        round_trip() {
            for style in '' --inserts; do
                pg_dump --encoding=$1 --clean --if-exists $style old > dump.sql
                hanpipe run $2 dump.sql | sql new >&2
                sql new -c "SELECT id, coalesce(encode(convert_to(name, 'UTF8'), 'hex'), 'null'),
                    coalesce(encode(data, 'hex'), 'null') FROM t ORDER BY id" > rows$style
            done
            cmp rows rows--inserts >&2
            cat rows
        }"#;
    check(script, |hex| format!(r"convert_from('\x{hex}', 'UTF8')"), |hex| format!(r"'\x{hex}'"));
}
