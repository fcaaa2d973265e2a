//! The module under the npm package; `ts/` adds the types, the errors, the loading and the driver.
//!
//! Results are built as JavaScript values by serde-wasm-bindgen. Inputs arrive as JSON text, since
//! that library asks an object only for the fields that it knows, and would miss a misspelt one.

use js_sys::{JSON, Object, Reflect};
use lakepress_core::trace::Line;
use lakepress_documents::Encode;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

struct Values;

impl Encode for Values {
    type Output = JsValue;

    fn document(document: &impl Serialize) -> JsValue {
        // The library refuses an integer above 2^53, unless it may make bigints. Ids are strings by
        // then, but a setting or a count of bytes can be that large.
        let numbers = Serializer::json_compatible();
        document.serialize(&numbers).unwrap_or_else(|_| {
            let bigints = numbers.serialize_large_number_types_as_bigints(true);
            rounded(document.serialize(&bigints).unwrap_throw())
        })
    }

    fn trace(lines: &[Line]) -> JsValue {
        let text = |line| String::from(JSON::stringify(&Self::document(line)).unwrap_throw());
        lines.iter().map(|line| text(line) + "\n").collect::<String>().into()
    }
}

/// The value with each bigint as the nearest number, which is what `JSON.parse` would give.
fn rounded(value: JsValue) -> JsValue {
    if value.is_object() {
        for key in Object::keys(value.unchecked_ref::<Object>()) {
            let field = rounded(Reflect::get(&value, &key).unwrap_throw());
            Reflect::set(&value, &key, &field).unwrap_throw();
        }
    }
    if value.is_bigint() { to_number(&value).into() } else { value }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn to_number(bigint: &JsValue) -> f64;
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Session(lakepress_documents::Session);

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// A refusal is thrown as `{code, path, message, position}`.
    pub fn call(&mut self, operation: &str, input: &[u8]) -> Result<JsValue, JsValue> {
        self.0.call_as::<Values>(operation, input).map_err(|error| Values::document(&error))
    }
}
