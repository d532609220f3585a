// Routes the requests of a game's web service by path patterns, through middleware that wraps the handlers.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Request<'a> {
    path: &'a str,
    user: &'a str,
    params: HashMap<&'a str, String>,
}
type Response = (u16, String);
type Handler = Box<dyn FnMut(&Request) -> Response>;
struct Route {
    pattern: Vec<String>,
    handler: Handler,
}

fn route(pattern: &str, handler: Handler) -> Route {
    Route { pattern: pattern.split('/').map(String::from).collect(), handler }
}

fn signed_in(mut next: Handler) -> Handler {
    Box::new(move |request| if request.user.is_empty() { (401, "sign in first".into()) } else { next(request) })
}

fn limited(every: usize, mut next: Handler) -> Handler {
    let mut calls: HashMap<String, usize> = HashMap::new();
    Box::new(move |request| {
        let count = calls.entry(request.user.into()).or_default();
        *count += 1;
        if *count % every == 0 { (429, format!("slow down, {}", request.user)) } else { next(request) }
    })
}

fn fits(pattern: &[String], parts: &[&str]) -> bool {
    pattern.len() == parts.len()
        && pattern.iter().zip(parts).all(|(piece, part)| piece.starts_with(':') || piece == part)
}

fn serve(routes: &mut [Route], url: &str, user: &str) -> Response {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let params = pairs.map(|(key, value)| (key, value.replace('+', " "))).collect();
    let mut request = Request { path, user, params };
    let parts: Vec<_> = path.split('/').collect();
    let Some(entry) = routes.iter_mut().find(|entry| fits(&entry.pattern, &parts)) else {
        return (404, format!("no page at {}", request.path));
    };
    for (piece, part) in entry.pattern.iter().zip(parts) {
        if let Some(name) = piece.strip_prefix(':') {
            request.params.insert(name, part.into());
        }
    }
    (entry.handler)(&request)
}

const KINDS: [&str; 6] = ["players", "guilds", "matches", "maps", "replays", "shops"];

fn main() {
    let mut dice = Dice(2024);
    let mut routes = Vec::new();
    for &kind in &KINDS[..5] {
        let list: Handler = Box::new(move |request| {
            (200, format!("{kind} named {}", request.params.get("name").map_or("anything", String::as_str)))
        });
        let show: Handler = Box::new(move |request| (200, format!("{kind} #{}", request.params["id"])));
        let note: Handler = Box::new(|request| {
            let note: usize = request.params["note"].parse().unwrap();
            if note > 40 { (410, "gone".into()) } else { (200, format!("note {note} on {}", request.params["id"])) }
        });
        routes.push(route(&format!("api/{kind}"), list));
        routes.push(route(&format!("api/{kind}/:id"), limited(20, show)));
        routes.push(route(&format!("api/{kind}/:id/notes/:note"), signed_in(limited(7, note))));
    }
    let mut statuses: HashMap<u16, usize> = HashMap::new();
    let mut sent = 0;
    for _ in 0..300000 {
        let mut url = format!("api/{}", KINDS[dice.roll(6)]);
        let depth = dice.roll(3);
        if depth > 0 {
            url += &format!("/{}", dice.roll(5000));
        }
        if depth > 1 {
            url += &format!("/notes/{}", dice.roll(50));
        }
        if dice.roll(3) == 0 {
            url += &format!("?name=red+fox+{}&page={}", dice.roll(100), dice.roll(9));
        }
        let user = if dice.roll(8) == 0 { String::new() } else { format!("user{}", dice.roll(200)) };
        let (status, body) = serve(&mut routes, &url, &user);
        *statuses.entry(status).or_default() += 1;
        sent += body.len();
    }
    println!("{} {sent}", [200, 401, 404, 410, 429].map(|status| statuses[&status].to_string()).join(" "));
}
