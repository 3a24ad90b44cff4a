#include "server/http/http_server.h"

#include <httplib.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>

#include "server/http/floor_plan.h"
#include "server/http/page_data.h"
#include "server/http/point_cloud.h"
#include "server/http/strength.h"
#include "server/http/threaded_server.h"
#include "server/wire/listings.h"
#include "server/wire/text.h"

namespace wayfix {

extern const std::string_view kPageHtml, kPageStyle, kAppScript, kCommonScript, kFrameScript,
    kMatchesScript, kPlaceScript, kPlanScript, kPointsScript, kShellScript, kStrengthScript,
    kTrailScript, kViewportScript;

namespace {

using httplib::Request;
using httplib::Response;
using Body = absl::StatusOr<std::string>;

constexpr const char* kPhotographPath = "/api/localize";
constexpr const char* kJson = "application/json";
constexpr const char* kText = "text/plain; charset=utf-8";

int HttpCode(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

void Respond(const Body& body, const char* type, Response& response) {
  if (body.ok()) return response.set_content(*body, type);
  response.status = HttpCode(body.status());
  response.set_content(Shorten(MessageOf(body.status())) + "\n", kText);
  if (absl::IsUnauthenticated(body.status())) {
    response.set_header("WWW-Authenticate", R"(Basic realm="Wayfix: any name, and a token")");
  }
}

std::string TokenOf(const Request& request) {
  return wayfix::TokenOf(request.get_header_value("Authorization"));
}

// Another site's page can reach a loopback port in two ways: directly, which the browser owns up
// to, or by pointing a name of its own at 127.0.0.1, which shows in the Host header.
absl::Status CheckOrigin(const Request& request, const Gate& gate) {
  const std::string host = request.get_header_value("Host");
  absl::StatusOr<Address> address = Address::Parse(host);
  if (!address.ok()) address = Address::Parse(host + ":80");
  if (gate.is_open() && !(address.ok() && IsLoopback(address->host))) {
    return PermissionDenied("a server without tokens answers only as localhost or 127.0.0.1");
  }
  const std::string origin = request.get_header_value("Origin");
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  const bool own = site.empty() ? origin.empty() || origin.ends_with("//" + host)
                                : site == "same-origin" || site == "none";
  const bool follows_link = request.path == "/" && request.method == "GET";
  return own || follows_link ? absl::OkStatus()
                             : PermissionDenied("other sites may not use this one");
}

// Runs before any body is read.
absl::Status Screen(const Request& request, Gate& gate, bool mutual_tls) {
  // cpp-httplib applies its limit on size to neither of the first two.
  for (const char* header : {"Transfer-Encoding", "Content-Encoding"}) {
    if (request.has_header(header)) return InvalidArgument("{} is not supported", header);
  }
  if (request.method != "GET" && !request.has_header("Content-Length")) {
    return InvalidArgument("a body needs a Content-Length");
  }
  if (request.path == "/readyz" && request.method == "GET") return absl::OkStatus();
  if (mutual_tls && SSL_get0_peer_certificate(static_cast<const SSL*>(request.ssl)) == nullptr) {
    return PermissionDenied("this server needs a client certificate");
  }
  RETURN_IF_ERROR(CheckOrigin(request, gate));
  RETURN_IF_ERROR(gate.Admit(TokenOf(request), Role::kRead).status());
  // The library would read any body into memory before it found that nothing wants it.
  const bool is_photograph = request.method == "POST" && request.path == kPhotographPath;
  if (request.method == "GET" || request.method == "HEAD" || is_photograph) return absl::OkStatus();
  return NotFound("only a photograph can be sent, with POST to {}", kPhotographPath);
}

std::uint64_t IdIn(const Request& request) {
  std::uint64_t id = 0;
  return absl::SimpleAtoi(request.get_param_value("id"), &id) ? id : 0;
}

void RouteMonitoring(const HttpBackend& backend, httplib::Server& server) {
  server.Get("/readyz", [backend](const Request&, Response& response) {
    Respond(backend.ready() ? Body("ready\n") : Unavailable("not ready"), kText, response);
  });
  server.Get("/metrics", [backend](const Request& request, Response& response) {
    const auto scrape = [&]() -> Body {
      ASSIGN_OR_RETURN(const auto grant, backend.gate.Admit(TokenOf(request), Role::kRead));
      if (!grant->maps.empty()) return PermissionDenied("metrics need a token for every map");
      return backend.metrics.Scrape(backend.engine);
    };
    Respond(scrape(), "text/plain; version=0.0.4; charset=utf-8", response);
  });
}

void RouteFiles(httplib::Server& server) {
  const auto file = [&](const char* path, std::string_view content, const char* type) {
    server.Get(path, [content, type](const Request&, Response& response) {
      response.set_content(content.data(), content.size(), type);
    });
  };
  constexpr const char* kScript = "text/javascript; charset=utf-8";
  file("/", kPageHtml, "text/html; charset=utf-8");
  file("/style.css", kPageStyle, "text/css; charset=utf-8");
  file("/app.js", kAppScript, kScript);
  file("/common.js", kCommonScript, kScript);
  file("/frame.js", kFrameScript, kScript);
  file("/matches.js", kMatchesScript, kScript);
  file("/place.js", kPlaceScript, kScript);
  file("/plan.js", kPlanScript, kScript);
  file("/points.js", kPointsScript, kScript);
  file("/shell.js", kShellScript, kScript);
  file("/strength.js", kStrengthScript, kScript);
  file("/trail.js", kTrailScript, kScript);
  file("/viewport.js", kViewportScript, kScript);
}

std::uint64_t BodyLength(const Request& request) {
  return std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10);
}

// Reads the body only once there is room for it. `under_way` counts the photographs.
Body AnswerPhotograph(const OpenMap& map, const Request& request,
                      const httplib::ContentReader& read, Engine& engine,
                      std::atomic<int>& under_way) {
  // Well under the number of connections, since one that waits here cannot be evicted.
  constexpr int kMaxPhotographs = 64;
  if (request.is_multipart_form_data()) {
    return InvalidArgument("the body is a form; must be the JPEG or PNG file itself");
  }
  const absl::Cleanup leave = [&] { --under_way; };
  if (++under_way > kMaxPhotographs) {
    return ResourceExhausted("{} photographs are under way, which is the limit", kMaxPhotographs);
  }
  const auto deadline = SteadyClock::now() + std::chrono::seconds(engine.limits().idle_seconds);
  const Reservation room = engine.workers().memory().photographs.Await(BodyLength(request), [&] {
    return SteadyClock::now() > deadline || map.closed().stop_requested();
  });
  if (!room) return Unavailable("the server is busy with other photographs");
  std::string photograph;
  photograph.reserve(BodyLength(request));
  const bool whole = read([&](const char* bytes, std::size_t count) {
    photograph.append(bytes, count);
    return true;
  });
  if (!whole) return InvalidArgument("the photograph did not arrive whole");
  return LocalizePhotographJson(map, std::move(photograph), engine);
}

void RoutePageData(const HttpBackend& backend, httplib::Server& server) {
  Engine& engine = backend.engine;
  Gate& gate = backend.gate;
  server.Get("/api/maps", [&](const Request& request, Response& response) {
    const auto grant = gate.Admit(TokenOf(request), Role::kRead);
    Respond(grant.ok() ? Body(MapNamesJson(engine, **grant)) : grant.status(), kJson, response);
  });

  // The one way from a name to a map, so that no path can forget to ask the gate.
  const auto about_map = [&](const char* type, std::function<Body(OpenMap&, const Request&)> make) {
    return [&, type, make = std::move(make)](const Request& request, Response& response) {
      const auto answer = [&]() -> Body {
        const std::string name = request.get_param_value("map");
        RETURN_IF_ERROR(gate.Admit(TokenOf(request), Role::kRead, name).status());
        ASSIGN_OR_RETURN(const std::shared_ptr<OpenMap> map, engine.maps().Find(name));
        return make(*map, request);
      };
      Respond(answer(), type, response);
    };
  };
  server.Get("/api/map",
             about_map(kJson, [&](OpenMap& map, const Request&) { return MapJson(map, engine); }));
  server.Get("/api/plan", about_map(kJson, [](OpenMap& map, const Request&) {
               return FloorPlanJson(*map.state());
             }));
  server.Get("/api/points", about_map("application/octet-stream", [](OpenMap& map, const Request&) {
               return PointCloudBytes(map);
             }));
  server.Get("/api/strength",
             about_map(kJson, [](OpenMap& map, const Request&) { return StrengthJson(map); }));
  server.Get("/api/robots", about_map(kJson, [&](OpenMap& map, const Request& request) {
               return RobotsJson(map, request.get_param_value("robot"), engine);
             }));
  server.Get("/api/place", about_map(kJson, [](OpenMap& map, const Request& request) {
               return PlaceJson(map, request.get_param_value("place"));
             }));
  server.Get("/api/view", about_map("image/jpeg", [](OpenMap& map, const Request& request) {
               return ReadViewJpeg(map, {IdIn(request)});
             }));

  const auto under_way = std::make_shared<std::atomic<int>>(0);
  server.Post(kPhotographPath, [&, about_map, under_way](const Request& request, Response& response,
                                                         const httplib::ContentReader& read) {
    if (BodyLength(request) > static_cast<std::uint64_t>(engine.limits().message_bytes)) {
      read([](const char*, std::size_t) { return false; });  // Discards it, and answers with 413.
      return;
    }
    about_map(kJson, [&](OpenMap& map, const Request&) {
      return AnswerPhotograph(map, request, read, engine, *under_way);
    })(request, response);
  });
}

void Configure(const Limits& limits, httplib::Server& server) {
  // The library's default would let a second server silently share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_payload_max_length(limits.message_bytes);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                              const TlsSetup* tls,
                                                              const HttpBackend& backend) {
  // A client's certificate is demanded only after the handshake, so that probes can reach /readyz.
  ASSIGN_OR_RETURN(TlsContext context, MakeTlsContext(tls));
  auto server = std::make_unique<ThreadedServer>(
      std::move(context), std::chrono::seconds(backend.engine.limits().idle_seconds));
  Configure(backend.engine.limits(), *server);
  const bool mutual_tls = tls != nullptr && !tls->client_authority.empty();
  server->set_pre_routing_handler(
      [&gate = backend.gate, mutual_tls](const Request& request, Response& response) {
        const absl::Status screened = Screen(request, gate, mutual_tls);
        if (screened.ok()) return httplib::Server::HandlerResponse::Unhandled;
        Respond(screened, kText, response);
        return httplib::Server::HandlerResponse::Handled;
      });
  RouteMonitoring(backend, *server);
  RouteFiles(*server);
  RoutePageData(backend, *server);

  const int port = address.port == 0 ? server->bind_to_any_port(address.host)
                   : server->bind_to_port(address.host, address.port) ? address.port
                                                                      : -1;
  if (port < 0) {
    return Unavailable(
        "cannot listen on {}: the port is in use, or the address is not this machine's",
        address.ToString());
  }
  server->WidenBacklog();
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(server), port));
}

HttpServer::HttpServer(std::unique_ptr<httplib::Server> server, int port)
    : server_(std::move(server)), port_(port), thread_([this] { server_->listen_after_bind(); }) {
  // Until then, stop() would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() { server_->stop(); }

absl::Status ProbeReadiness(const Address& address, bool tls) {
  const bool anywhere = address.host == "0.0.0.0" || address.host == "::";
  const Address target{anywhere ? "127.0.0.1" : address.host, address.port};
  httplib::Client client(fmt::format("{}://{}", tls ? "https" : "http", target.ToString()));
  client.enable_server_certificate_verification(false);  // Nothing secret goes either way.
  client.set_connection_timeout(std::chrono::seconds(2));
  const httplib::Result answer = client.Get("/readyz");
  if (answer && answer->status == 200) return absl::OkStatus();
  return Unavailable("the server at {} is not ready", target.ToString());
}

}  // namespace wayfix
