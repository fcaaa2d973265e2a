//! The statements in a transcript. They name what a header cannot: a table, or an empty result.

use super::header::Kind;
use super::shape::is_identifier;

const VERBS: [&str; 6] = ["select", "show", "admin", "use", "exit", "quit"];

#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub kind: Option<Kind>,
    pub db: Option<String>,
    pub table: Option<String>,
    /// What a `SELECT` lists, if that is nothing but the names of columns.
    pub columns: Vec<String>,
    /// It has a `WHERE` or a `LIMIT`.
    pub filtered: bool,
}

/// The SQL on a line: after a prompt, after `mysql -e`, or by itself as `mysql -v` echoes it.
pub fn typed(line: &str) -> Option<&str> {
    let line = line.trim();
    let after_prompt = line.split_once('>').map(|(_, sql)| sql.trim_start());
    let in_command = line.split_once(" -e ").map(|(_, sql)| sql.trim_matches(['"', '\'', ' ']));
    let in_title = Some(line.trim_matches(['"', '#', '-', ' ']));
    [after_prompt, in_command, in_title].into_iter().flatten().find(|sql| {
        let verb = sql.split([' ', ';']).next().unwrap_or_default();
        VERBS.iter().any(|known| known.eq_ignore_ascii_case(verb))
    })
}

/// The statements of `sql` that give a result. `USE` changes `db`.
pub fn parse(sql: &str, db: &mut Option<String>) -> Vec<Statement> {
    let tokens = tokens(sql);
    let mut statements = Vec::new();
    for tokens in tokens.split(|token| *token == Token::End) {
        let is = |token: &Token, word: &str| matches!(token, Token::Word(it) if it.eq_ignore_ascii_case(word));
        let has = |word| tokens.iter().any(|token| is(token, word));
        match tokens {
            [] => {}
            [verb, name @ ..] if is(verb, "use") => *db = path(name).pop(),
            [verb, rest @ ..] if is(verb, "show") && has("partitions") => {
                let from = rest.iter().position(|token| is(token, "from"));
                let mut path = from.map_or(Vec::new(), |from| path(&rest[from + 1..]));
                statements.push(Statement {
                    kind: Some(Kind::Partitions),
                    table: path.pop(),
                    db: path.pop().or_else(|| db.clone()),
                    filtered: has("where") || has("limit"),
                    ..Statement::default()
                });
            }
            [_, noun, Token::Quoted(path), ..] if is(noun, "proc") && path.contains("dbs/") => {
                statements.push(proc_partitions(path).unwrap_or_default());
            }
            _ => {
                let words: Vec<_> = tokens.iter().filter_map(Token::text).collect();
                let (kind, filtered) = (kind_named(&words.join(" ")), has("where") || has("limit"));
                let columns = selected(tokens).unwrap_or_default();
                statements.push(Statement { kind, filtered, columns, ..Statement::default() });
            }
        }
    }
    statements
}

/// `SHOW PROC '/dbs/DB/TABLE/partitions'`, where ids may stand for the names.
fn proc_partitions(path: &str) -> Option<Statement> {
    let [_, db, table, list] = path.trim_matches('/').split('/').collect::<Vec<_>>()[..] else {
        return None;
    };
    let name = |part: &str| part.parse::<u64>().is_err().then(|| part.into());
    list.to_ascii_lowercase().ends_with("partitions").then(|| Statement {
        kind: Some(Kind::Partitions),
        db: name(db).filter(|_| name(table).is_some()),
        table: name(table),
        ..Statement::default()
    })
}

fn selected(tokens: &[Token]) -> Option<Vec<String>> {
    let words: Vec<_> = tokens.iter().map_while(Token::text).collect();
    let (verb, rest) = words.split_first()?;
    let names = rest.iter().take_while(|word| !word.eq_ignore_ascii_case("from"));
    (verb.eq_ignore_ascii_case("select") && names.clone().all(|name| is_identifier(name)))
        .then(|| names.map(|name| name.to_string()).collect())
}

/// The result that a statement, or the name of a file, speaks of.
pub fn kind_named(text: &str) -> Option<Kind> {
    let letters = text.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphabetic(), "");
    // That table is about shared-nothing clusters, and its being empty says nothing of the jobs.
    if letters.contains("becompactions") {
        return None;
    }
    let marks = [
        ("partitions", Kind::Partitions),
        ("cloudnativecompactions", Kind::Tablets),
        ("compactions", Kind::Jobs),
        ("computenodes", Kind::ComputeNodes),
        ("backends", Kind::Backends),
        ("showfrontendconfig", Kind::Config),
        ("selectnow", Kind::Now),
    ];
    marks.into_iter().find(|(mark, _)| letters.contains(mark)).map(|(_, kind)| kind)
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Quoted(String),
    Dot,
    End,
}

impl Token {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Quoted(text) => Some(text),
            Self::Dot | Self::End => None,
        }
    }
}

fn tokens(sql: &str) -> Vec<Token> {
    let in_word = |it: &char| !it.is_whitespace() && !".;`'\"\\,".contains(*it);
    let mut characters = sql.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(first) = characters.next() {
        tokens.push(match first {
            '.' => Token::Dot,
            ';' => Token::End,
            '\\' if characters.next_if(|it| matches!(it, 'G' | 'g')).is_some() => Token::End,
            '`' | '\'' | '"' => {
                let inside = || {
                    characters
                        .next()
                        .filter(|it| *it != first || characters.next_if_eq(&first).is_some())
                };
                Token::Quoted(std::iter::from_fn(inside).collect())
            }
            _ if in_word(&first) => {
                let rest = std::iter::from_fn(|| characters.next_if(in_word));
                Token::Word([first].into_iter().chain(rest).collect())
            }
            _ => continue,
        });
    }
    tokens
}

/// The names of `catalog.db.table` at the start of the tokens.
fn path(tokens: &[Token]) -> Vec<String> {
    let mut names = Vec::new();
    for pair in tokens.chunks(2) {
        names.extend(pair[0].text().map(String::from));
        if pair.get(1) != Some(&Token::Dot) {
            break;
        }
    }
    names
}
