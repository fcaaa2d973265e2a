//! The module under the npm package; `ts/` adds the types, the errors, the loading and the driver.
//!
//! Results are built as JavaScript values by serde-wasm-bindgen. Inputs arrive as JSON text, since
//! that library asks an object only for the fields that it knows, and would miss a misspelt one.

use lakepress_core::json;
use lakepress_documents::Encode;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

struct Values;

impl Encode for Values {
    type Output = JsValue;

    fn document(document: &impl Serialize) -> JsValue {
        // The library refuses an integer above 2^53. Ids are strings by then, but a setting or a
        // count of bytes may be one, and is rounded as `JSON.parse` rounds it.
        let value = document.serialize(&Serializer::json_compatible());
        value.or_else(|_| js_sys::JSON::parse(&json::to_string(document))).unwrap_throw()
    }

    fn text(text: String) -> JsValue {
        text.into()
    }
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
