//! Java classes from the JSON Schemas of the core's types.
//!
//! An object becomes a `Document` with an accessor for each field. If the core reads it, it also
//! gets `of`, which takes the required fields, and `with…` for the others. A set of words becomes
//! string constants, not an enum, since later releases add to it.

use anyhow::{Context, Result};
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToUpperCamelCase};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "// Generated from lakepress's Rust types.\npackage lakepress;\n\n\
                      import java.util.List;\nimport java.util.Optional;\n\n";
const RESERVED: &[&str] = &["case", "class", "default", "final", "new", "notify", "short", "wait"];

/// Gives each class's source by its name. `schemas` has the definitions as `read` and as `written`.
pub fn generate(schemas: &Value) -> Result<BTreeMap<String, String>> {
    let side = |name: &str| schemas[name].as_object().with_context(|| format!("no {name} schemas"));
    let schemas = Schemas { read: side("read")?, written: side("written")? };
    let mut classes = BTreeMap::new();
    for (name, schema) in schemas.read.iter().chain(schemas.written) {
        if name == "Event" {
            classes.extend(schemas.events(schemas.read.get(name).unwrap_or(schema))?);
        } else if let Some(object) = object(schema) {
            let input = schemas.read.get(name).and_then(self::object);
            classes.insert(name.clone(), schemas.document(name, schema, object, input));
        } else if let Some(words) = words(schema) {
            classes.insert(name.clone(), constants(name, schema, &words));
        }
    }
    Ok(classes.into_iter().map(|(name, class)| (name, format!("{HEADER}{class}"))).collect())
}

struct Schemas<'a> {
    read: &'a Map<String, Value>,
    written: &'a Map<String, Value>,
}

/// A Java type, with the functions that convert it from and to JSON.
struct Type {
    name: String,
    boxed: String,
    from_json: String,
    to_json: String,
}

impl Type {
    fn scalar(name: &str, boxed: &str, conversion: &str) -> Self {
        let (from_json, to_json) =
            (format!("Values::as{conversion}"), format!("Values::of{conversion}"));
        Self { name: name.into(), boxed: boxed.into(), from_json, to_json }
    }

    fn document(name: &str) -> Self {
        Self { from_json: format!("{name}::new"), ..Self::scalar(name, name, "Document") }
    }

    fn list(item: &Self) -> Self {
        let name = format!("List<{}>", item.boxed);
        let from_json = format!("Values.asListOf({})", item.from_json);
        let to_json = format!("Values.<{}>ofListOf({})", item.boxed, item.to_json);
        Self { boxed: name.clone(), name, from_json, to_json }
    }

    fn convert(&self, variable: &str) -> String {
        match self.to_json.split_once("::").filter(|_| !self.name.starts_with("List<")) {
            Some((class, method)) => format!("{class}.{method}({variable})"),
            None => format!("{}.apply({variable})", self.to_json),
        }
    }
}

impl Schemas<'_> {
    /// The types that a value may have, apart from null. A shape that Java has no type for gives none.
    fn types(&self, schema: &Value) -> Vec<Type> {
        if let Some(name) = schema["$ref"].as_str().and_then(|it| it.rsplit('/').next()) {
            let target = self.written.get(name).or(self.read.get(name)).unwrap_or(&Value::Null);
            let is_class = name == "Event" || object(target).is_some();
            return if is_class { vec![Type::document(name)] } else { self.types(target) };
        }
        if let Some(cases) = schema["allOf"].as_array().or(schema["anyOf"].as_array()) {
            // Java cannot overload a method on two lists, or on two kinds of string.
            let mut seen = BTreeSet::new();
            let types = cases.iter().flat_map(|case| self.types(case));
            return types
                .filter(|it| seen.insert(it.name.split('<').next().map(String::from)))
                .collect();
        }
        if words(schema).is_some() {
            return vec![Type::scalar("String", "String", "String")];
        }
        let kinds: Vec<_> = kinds(schema).filter(|kind| *kind != "null").collect();
        match kinds[..] {
            ["integer", "string"] => vec![Type::scalar("long", "Long", "Id")],
            ["integer"] => vec![Type::scalar("long", "Long", "Integer")],
            ["number"] => vec![Type::scalar("double", "Double", "Number")],
            ["boolean"] => vec![Type::scalar("boolean", "Boolean", "Boolean")],
            ["string"] => vec![Type::scalar("String", "String", "String")],
            ["array"] => self.types(&schema["items"]).iter().take(1).map(Type::list).collect(),
            _ => Vec::new(),
        }
    }

    fn document(
        &self,
        name: &str,
        schema: &Value,
        output: &Value,
        input: Option<&Value>,
    ) -> String {
        let mut members = format!("  {name}(Object tree) {{\n    super(tree);\n  }}\n");
        members += &from_json(name);
        if let Some(input) = input {
            members += &self.factory(name, "of", "Makes one from its required fields.", input);
            members += &self.changers(name, input);
        }
        members += &self.accessors(output, name == "Settings");
        format!("{}public final class {name} extends Document {{\n{members}}}\n", doc("", schema))
    }

    /// `Event`, with a factory for each kind, and a subclass for each kind that has its own fields.
    fn events(&self, schema: &Value) -> Result<BTreeMap<String, String>> {
        let mut classes = BTreeMap::new();
        let mut members = "  Event(Object tree) {\n    super(tree);\n  }\n".to_owned();
        members += &from_json("Event");
        for case in schema["oneOf"].as_array().context("Event has no cases")? {
            let (kind, body) = fields(case).next().context("an event has no body")?;
            let (method, about) = (identifier(kind), description(case));
            if let [body] = &self.types(body)[..] {
                let (name, node) = (&body.name, body.convert("body"));
                members += &format!(
                    "\n{}  public static Event {method}({name} body) {{\n    \
                     return new Event(Values.ofFields(\"{kind}\", {node}));\n  }}\n",
                    doc("  ", case),
                );
                continue;
            }
            let name = format!("{}Event", kind.to_upper_camel_case());
            members += &self.factory(&name, &method, about, body);
            let class = format!(
                "{}public final class {name} extends Event {{\n  \
                 {name}(Object tree) {{\n    super(tree);\n  }}\n\n  \
                 @Override\n  Object tree() {{\n    \
                 return Values.ofFields(\"{kind}\", super.tree());\n  }}\n{}{}}}\n",
                doc("", case),
                self.changers(&name, body),
                self.accessors(body, false),
            );
            classes.insert(name, class);
        }
        let class =
            format!("{}public class Event extends Document {{\n{members}}}\n", doc("", schema));
        classes.insert("Event".into(), class);
        Ok(classes)
    }

    fn factory(&self, class: &str, method: &str, about: &str, object: &Value) -> String {
        let (mut parameters, mut nodes, mut about) = (Vec::new(), Vec::new(), about.to_owned());
        for field in required(object) {
            let (variable, schema) = (identifier(field), &object["properties"][field]);
            let (name, node) = match self.types(schema).first() {
                Some(found) => (found.name.clone(), found.convert(&variable)),
                None => ("String".into(), format!("Json.read({variable})")),
            };
            parameters.push(format!("{name} {variable}"));
            nodes.push(format!("\"{field}\", {node}"));
            about += &format!("\n@param {variable} {}", description(schema));
        }
        format!(
            "\n{}  public static {class} {method}({}) {{\n    \
             return new {class}(Values.ofFields({}));\n  }}\n",
            javadoc("  ", &about),
            parameters.join(", "),
            nodes.join(", "),
        )
    }

    fn changers(&self, class: &str, object: &Value) -> String {
        let mut methods = String::new();
        for (field, schema) in fields(object) {
            for found in self.types(schema) {
                methods += &format!(
                    "\n{}  public {class} with{}({} value) {{\n    \
                     return new {class}(changed(\"{field}\", {}));\n  }}\n",
                    doc("  ", schema),
                    field.to_upper_camel_case(),
                    found.name,
                    found.convert("value"),
                );
            }
        }
        methods
    }

    /// Settings are overrides: one that is absent is neither false nor empty, but the preset's.
    fn accessors(&self, object: &Value, overrides: bool) -> String {
        let mut methods = String::new();
        for (field, schema) in fields(object) {
            let (doc, method) = (doc("  ", schema), identifier(field));
            let [found] = &self.types(schema)[..] else {
                // A field of no Java type, or of several, is given as text.
                methods += &format!(
                    "\n{doc}  public Optional<String> {method}Json() {{\n    \
                     return fieldAsJson(\"{field}\");\n  }}\n"
                );
                continue;
            };
            let absent = match &schema["default"] {
                _ if overrides || is_nullable(schema) => None,
                Value::Null if found.name == "boolean" => Some("false".into()),
                Value::Null if found.name.starts_with("List<") => Some("[]".into()),
                Value::Null => required(object).any(|it| it == field).then(|| "null".to_owned()),
                default => Some(default.to_string()),
            };
            let Type { name, boxed, from_json, .. } = found;
            let (name, body) = match absent {
                Some(json) => (name.clone(), format!("field(\"{field}\", {json:?}, {from_json})")),
                None => {
                    (format!("Optional<{boxed}>"), format!("optional(\"{field}\", {from_json})"))
                }
            };
            methods += &format!("\n{doc}  public {name} {method}() {{\n    return {body};\n  }}\n");
        }
        methods
    }
}

fn from_json(class: &str) -> String {
    format!(
        "\n  /** Reads one JSON document. The core checks its fields when it is given it. */\n  \
         public static {class} fromJson(String json) {{\n    \
         return new {class}(Json.read(json));\n  }}\n"
    )
}

fn constants(name: &str, schema: &Value, words: &[(&str, &Value)]) -> String {
    let mut members = format!("  private {name}() {{}}\n");
    for (word, case) in words {
        let (doc, constant) = (doc("  ", case), word.to_shouty_snake_case());
        members += &format!("\n{doc}  public static final String {constant} = \"{word}\";\n");
    }
    format!("{}public final class {name} {{\n{members}}}\n", doc("", schema))
}

/// The schema itself if it is an object, or else its form as an object, if it has one.
fn object(schema: &Value) -> Option<&Value> {
    let mut forms = [schema].into_iter().chain(schema["anyOf"].as_array().into_iter().flatten());
    forms.find(|form| form["properties"].is_object())
}

/// The strings that a schema allows, each with its own schema, if it allows nothing else.
fn words(schema: &Value) -> Option<Vec<(&str, &Value)>> {
    if let Some(cases) = schema["oneOf"].as_array() {
        return cases.iter().map(|case| Some((case["const"].as_str()?, case))).collect();
    }
    schema["enum"].as_array()?.iter().map(|word| Some((word.as_str()?, &Value::Null))).collect()
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object["properties"].as_object().into_iter().flatten()
}

fn required(object: &Value) -> impl Iterator<Item = &str> {
    object["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn kinds(schema: &Value) -> impl Iterator<Item = &str> {
    let kinds = &schema["type"];
    kinds.as_array().into_iter().flatten().chain([kinds]).filter_map(Value::as_str)
}

fn is_nullable(schema: &Value) -> bool {
    kinds(schema).any(|kind| kind == "null")
        || schema["anyOf"].as_array().is_some_and(|cases| cases.iter().any(is_nullable))
}

fn identifier(field: &str) -> String {
    field.to_lower_camel_case() + if RESERVED.contains(&field) { "_" } else { "" }
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

fn doc(indent: &str, schema: &Value) -> String {
    javadoc(indent, description(schema))
}

fn javadoc(indent: &str, markdown: &str) -> String {
    if markdown.is_empty() {
        return String::new();
    }
    let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("*/", "*&#47;"), ("\\", "&#92;")];
    let escaped = escapes.iter().fold(markdown.to_owned(), |text, (it, by)| text.replace(it, by));
    let mut html = String::new();
    for (index, part) in escaped.split('`').enumerate() {
        html += &if index % 2 == 0 { part.into() } else { format!("<code>{part}</code>") };
    }
    let lines: String = html.lines().map(|line| format!("{indent} * {line}\n")).collect();
    format!("{indent}/**\n{lines}{indent} */\n")
}
