//! The schema, read into the few shapes that the protocol uses.

use serde_json::Value;

pub struct Protocol {
    pub methods: Vec<Method>,
    pub types: Vec<Definition>,
}

pub struct Method {
    pub name: String,
    pub about: String,
    pub from_client: bool,
    pub params: Shape,
    /// `None` for a notification.
    pub result: Option<Shape>,
}

pub struct Definition {
    pub name: String,
    pub about: String,
    pub shape: Shape,
}

pub enum Shape {
    /// Any JSON value.
    Any,
    String,
    Integer,
    Number,
    Boolean,
    /// One value, as JSON.
    Literal(String),
    Named(String),
    List(Box<Shape>),
    /// Its keys are strings.
    Map(Box<Shape>),
    Object(Vec<Field>),
    Union(Vec<Variant>),
}

pub struct Field {
    pub name: String,
    pub about: String,
    pub optional: bool,
    pub shape: Shape,
}

pub struct Variant {
    pub about: String,
    pub shape: Shape,
}

impl Protocol {
    pub fn read(schema: &Value) -> Self {
        let method = |(name, method): (&String, &Value)| Method {
            name: name.clone(),
            about: about(method),
            from_client: method["sender"] == "client",
            params: Shape::read(&method["params"]),
            result: method.get("result").map(Shape::read),
        };
        let definition = |(name, schema): (&String, &Value)| Definition {
            name: name.clone(),
            about: about(schema),
            shape: Shape::read(schema),
        };
        Self {
            methods: entries(&schema["methods"]).map(method).collect(),
            types: entries(&schema["$defs"]).map(definition).collect(),
        }
    }

    /// The methods in four groups, each with its name.
    pub fn groups(&self) -> [(&'static str, Vec<&Method>); 4] {
        let group = |from_client, answered| {
            let belongs = |method: &&Method| method.from_client == from_client && method.result.is_some() == answered;
            self.methods.iter().filter(belongs).collect()
        };
        [
            ("ClientRequests", group(true, true)),
            ("ClientNotifications", group(true, false)),
            ("ServerRequests", group(false, true)),
            ("ServerNotifications", group(false, false)),
        ]
    }
}

impl Shape {
    fn read(schema: &Value) -> Self {
        if let Some(reference) = schema["$ref"].as_str() {
            return Self::Named(reference.trim_start_matches("#/$defs/").to_owned());
        }
        if let Some(value) = schema.get("const") {
            return Self::Literal(value.to_string());
        }
        if let Some(values) = schema["enum"].as_array() {
            let variant = |value: &Value| Variant { about: String::new(), shape: Self::Literal(value.to_string()) };
            return Self::Union(values.iter().map(variant).collect());
        }
        if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let variants = |choice| match Self::read(choice) {
                Self::Union(variants) => variants,
                shape => vec![Variant { about: about(choice), shape }],
            };
            return Self::Union(choices.iter().flat_map(variants).collect());
        }
        match schema["type"].as_str() {
            Some("string") => Self::String,
            Some("integer") => Self::Integer,
            Some("number") => Self::Number,
            Some("boolean") => Self::Boolean,
            Some("array") => Self::List(Self::read(&schema["items"]).into()),
            Some("object") if schema["additionalProperties"].is_object() => {
                Self::Map(Self::read(&schema["additionalProperties"]).into())
            }
            Some("object") => Self::Object(fields(schema)),
            None if entries(schema).all(|(keyword, _)| keyword == "description") => Self::Any,
            _ => panic!("the generator has no shape for {schema}"),
        }
    }
}

fn fields(object: &Value) -> Vec<Field> {
    let required = |name: &str| object["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        about: about(schema),
        optional: !required(name),
        shape: Shape::read(schema),
    };
    let mut fields: Vec<_> = entries(&object["properties"]).map(field).collect();
    // A variant reads best with its tag first.
    fields.sort_by_key(|field| !matches!(field.shape, Shape::Literal(_)));
    fields
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn about(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}
