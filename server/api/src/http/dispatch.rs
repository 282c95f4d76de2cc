//! Takes each request through the origin check and the role check to its handler, or to the node that owns its world.

use std::{
    collections::BTreeMap,
    future::ready,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Instant,
};

use axum::{
    Router,
    extract::{FromRequestParts, RawPathParams, Request},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::any,
};
use futures_util::FutureExt;
use spritecast_engine::closest;
use spritecast_runtime::Caller;
use tracing::Level;

use super::{
    access::Grant,
    app::App,
    call::CallParts,
    forward::forward,
    preconditions,
    problem::Problem,
    query::Query,
    route::{AnsweredBy, Answering, Route},
    routes,
    upload::Upload,
};

/// The extension of a request that came through the cluster. The node that received it has checked and counted it.
#[derive(Clone)]
pub(super) struct ForwardedCaller(pub Caller);

/// The routes of one path.
struct Resource {
    app: Arc<App>,
    routes: Vec<Route>,
}

pub(super) fn router(app: &Arc<App>) -> Router {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for route in routes::table() {
        by_path.entry(route.path).or_default().push(route);
    }
    let handler = |routes| {
        let resource = Arc::new(Resource { app: Arc::clone(app), routes });
        any(move |request| resource.serve(request))
    };
    let router = Router::new().fallback_service(handler(Vec::new()));
    by_path.into_iter().fold(router, |router, (path, routes)| router.route(path, handler(routes))).with_state(())
}

impl Resource {
    /// All that needs no waiting is done before the future is made, which keeps that small.
    fn serve(&self, request: Request) -> impl Future<Output = Response> + use<> {
        let (start, (head, body)) = (Instant::now(), request.into_parts());
        let method = if head.method == Method::HEAD { &Method::GET } else { &head.method };
        let route = self.routes.iter().find(|route| route.method == method);
        let (verb, pattern) = route.map_or(("other", "other"), |route| (route.method_name, route.path));
        let logged = tracing::enabled!(Level::DEBUG).then(|| Box::new((head.method.clone(), head.uri.clone())));
        let (app, is_read) = (Arc::clone(&self.app), head.method.is_safe());
        let memory = if is_read { app.service.read_memory() } else { app.service.request_memory() };
        let upload = Upload::new(body, &head.headers, app.limits.stall, memory);
        let is_forwarded = head.extensions.get::<ForwardedCaller>().is_some();
        let origin = if is_forwarded { Ok(None) } else { app.access.check_origin(&head.headers) };
        let started = origin.map(Option::<&_>::cloned).map(|origin| (origin, self.start_guarded(route, head, upload)));
        async move {
            let response = match started {
                Err(problem) => problem.into_response(),
                Ok((foreign_origin, answering)) => {
                    let mut response = answering.await;
                    if is_forwarded {
                        return response;
                    }
                    add_common_headers(response.headers_mut(), foreign_origin);
                    response
                }
            };
            let (status, time) = (response.status().as_u16(), start.elapsed());
            app.metrics.record_request(verb, pattern, status, time);
            if let Some((method, uri)) = logged.as_deref() {
                // The query is left out, because it may hold a token.
                tracing::debug!(%method, path = uri.path(), status, seconds = time.as_secs_f64(), "answered");
            }
            response
        }
    }

    /// [`Self::start`], where a refusal becomes its answer, and a panic a 500.
    fn start_guarded(
        &self,
        route: Option<&Route>,
        head: Parts,
        upload: Upload,
    ) -> impl Future<Output = Response> + use<> {
        let started = catch_unwind(AssertUnwindSafe(|| self.start(route, head, upload)));
        let answering =
            started.unwrap_or_else(|_| Err(Problem::internal())).unwrap_or_else(|problem| ready(Err(problem)).boxed());
        let answered = AssertUnwindSafe(answering).catch_unwind();
        answered.map(|answer| answer.unwrap_or_else(|_| Err(Problem::internal())).into_response())
    }

    /// Checks the caller's role, and passes the request to its handler or to its world's owner.
    fn start(&self, route: Option<&Route>, mut head: Parts, upload: Upload) -> Result<Answering, Problem> {
        let Some(route) = route else { return Ok(ready(self.answer_unrouted(&head)).boxed()) };
        let parameters = RawPathParams::from_request_parts(&mut head, &()).now_or_never().and_then(Result::ok);
        let parameters =
            parameters.ok_or_else(|| Problem::malformed("the path is not UTF-8; percent-encode names as UTF-8"))?;
        let query_text = head.uri.query().map(str::to_owned);
        let query = Query::new(query_text.as_deref());
        let world = parameters.iter().find_map(|(key, value)| (key == "world").then_some(value));
        let forwarded = head.extensions.remove::<ForwardedCaller>();
        let is_forwarded = forwarded.is_some();
        let grant = match forwarded {
            Some(ForwardedCaller(caller)) => Grant::forwarded(caller),
            None => self.app.access.grant(&head.headers, query.token.as_deref(), world, route.role)?,
        };
        // A request with an invalid world name has no owner, and is refused by its handler here.
        let forwarder = self.app.forwarder.as_ref().filter(|_| route.answered_by != AnsweredBy::Receiver);
        let world = world.and_then(|world| world.parse().ok());
        let (app, memory, is_read) = (Arc::clone(&self.app), upload.memory().clone(), head.method.is_safe());
        memory.attribute_to(&grant.caller, world.clone(), is_read);
        let call = Box::new(CallParts { app, grant, head, parameters, memory, is_forwarded, key: None });
        if let Some((forwarder, world)) = forwarder.zip(world) {
            return Ok(forward(Arc::clone(forwarder), route.answered_by, world, call, upload).boxed());
        }
        let conditions = if is_read { preconditions::conditions(&call.head.headers) } else { None };
        let answering = (route.handle)(call, &query, upload)?;
        Ok(match conditions {
            Some(conditions) => answering.map(move |answer| preconditions::check_read(&conditions, answer?)).boxed(),
            None => answering,
        })
    }

    /// Answers a path that has no route, or a method that its path does not take. That includes `OPTIONS`.
    fn answer_unrouted(&self, head: &Parts) -> Result<Response, Problem> {
        if self.routes.is_empty() {
            return Err(no_route(head.uri.path()));
        }
        let routed: Vec<_> = self.routes.iter().map(|route| route.method.as_str()).collect();
        let implied: &[_] = if routed.contains(&"GET") { &["HEAD", "OPTIONS"] } else { &["OPTIONS"] };
        let methods = [&routed[..], implied].concat().join(", ");
        if head.method != Method::OPTIONS {
            let detail = format!("this path does not take {:.20}; use {}", head.method.as_str(), routed.join(", "));
            return Ok(
                ([(header::ALLOW, methods)], Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)).into_response()
            );
        }
        let headers = [
            (header::ALLOW, methods.as_str()),
            (header::ACCESS_CONTROL_ALLOW_METHODS, methods.as_str()),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, *"),
            (header::ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        Ok((StatusCode::NO_CONTENT, headers).into_response())
    }
}

/// A 404 that suggests the most similar route.
fn no_route(path: &str) -> Problem {
    let given: Vec<_> = path.split('/').collect();
    let filled = |route: Route| {
        let parts = route.path.split('/').enumerate();
        let parts = parts.map(|(n, part)| given.get(n).filter(|_| part.starts_with('{')).map_or(part, |name| name));
        parts.collect::<Vec<_>>().join("/")
    };
    let known: Vec<_> = routes::table().into_iter().map(filled).filter(|known| known != path).collect();
    let near = closest(path, known.iter().map(String::as_str));
    let cure = near.map_or("/openapi.json lists the routes".into(), |near| format!("did you mean {near}?"));
    Problem::not_found(format!("there is no route {path:.200}; {cure}"))
}

/// Adds the headers that every answer has, and those of CORS if the request came from an allowed foreign origin.
fn add_common_headers(headers: &mut HeaderMap, foreign_origin: Option<HeaderValue>) {
    headers.entry(header::CACHE_CONTROL).or_insert(const { HeaderValue::from_static("no-store") });
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    if let Some(origin) = foreign_origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
        headers.append(header::VARY, HeaderValue::from_static("origin"));
    }
}
