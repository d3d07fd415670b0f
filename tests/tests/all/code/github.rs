//! GitHub's API for pull requests, made from its published description. It holds each request to that, and answers with
//! the description's own examples.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::{Json, Router};
use baton_bot_core::job::SchemaCheck;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct GitHub {
    pub url: String,
    description: Arc<Value>,
    token: String,
    /// Each operation's id, with the request's body.
    requests: Arc<Mutex<Vec<(String, Value)>>>,
}

impl GitHub {
    pub async fn start(token: &str) -> GitHub {
        let file = std::env::var("BATON_TEST_GITHUB_API").expect("scripts/test --all obtains the description");
        let description = Arc::new(serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let github = GitHub { url, description, token: token.into(), requests: Arc::default() };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer).with_state(github.clone())).into_future());
        github
    }

    pub fn requests(&self) -> Vec<(String, Value)> {
        self.requests.lock().unwrap().clone()
    }

    fn resolved<'a>(&'a self, part: &'a Value) -> &'a Value {
        part["$ref"].as_str().map_or(part, |path| self.description.pointer(&path[1..]).unwrap())
    }

    fn check(&self, operation: &Value, uri: &Uri, body: &Value) {
        let parameters = operation["parameters"].as_array().unwrap().iter().map(|part| self.resolved(part));
        for (name, value) in url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
            let parameter = parameters.clone().find(|known| known["name"] == *name && known["in"] == "query");
            assert_fits(&parameter.expect(&name)["schema"], &value.parse::<u64>().map_or(json!(value), Value::from));
        }
        if let Some(schema) = operation.pointer("/requestBody/content/application~1json/schema") {
            assert_fits(schema, body);
            assert!(body.as_object().unwrap().keys().all(|key| schema["properties"].get(key).is_some()), "{body}");
        }
    }
}

fn assert_fits(schema: &Value, value: &Value) {
    assert_eq!(SchemaCheck { schemas: vec![schema.clone()], answer: Some(value.to_string()) }.run(), Ok(()), "{value}");
}

async fn answer(
    State(github): State<GitHub>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Json<Value>) {
    assert_eq!(headers["authorization"], format!("Bearer {}", github.token));
    assert!(headers.contains_key("user-agent"), "GitHub refuses a request without one");
    let path = uri.path().replace("/acme/shop/", "/{owner}/{repo}/").replace("/1347", "/{pull_number}");
    let operation = &github.description["paths"][path][method.as_str().to_lowercase()];
    let body = serde_json::from_str(&body).unwrap_or_default();
    github.check(operation, &uri, &body);

    let status = if method == Method::POST { StatusCode::CREATED } else { StatusCode::OK };
    let example = &operation["responses"][status.as_str()]["content"]["application/json"]["examples"]["default"];
    let mut example = github.resolved(example)["value"].clone();
    let mut requests = github.requests.lock().unwrap();
    if method == Method::GET {
        let opened = requests.iter().find_map(|(_, body)| body["head"].as_str());
        let head = opened.map(|branch| format!("head=acme%3A{}", branch.replace('/', "%2F")));
        example[0]["head"]["ref"] = opened.into();
        example[0]["head"]["repo"]["full_name"] = "acme/shop".into();
        if !head.is_some_and(|head| uri.query().unwrap().contains(&head)) {
            example = json!([]);
        }
    }
    requests.push((operation["operationId"].as_str().unwrap().into(), body));
    (status, Json(example))
}
