#include "client/demo/own_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "client/sdk/map_client.h"
#include "common/files.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// Each stays taken until all are chosen, so that they differ.
absl::StatusOr<std::vector<std::string>> FreeLoopbackAddresses(int count) {
  std::vector<int> sockets;
  const absl::Cleanup release = [&] {
    for (const int descriptor : sockets) close(descriptor);
  };
  std::vector<std::string> addresses;
  for (int i = 0; i < count; ++i) {
    sockets.push_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(sockets.back(), generic, size) != 0 ||
        getsockname(sockets.back(), generic, &size) != 0) {
      return absl::ErrnoToStatus(errno, "cannot find a free port");
    }
    addresses.push_back(fmt::format("127.0.0.1:{}", ntohs(address.sin_port)));
  }
  return addresses;
}

absl::StatusOr<pid_t> Spawn(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t process = fork();
  if (process < 0) return absl::ErrnoToStatus(errno, "cannot start the server");
  if (process > 0) return process;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  setpgid(0, 0);  // Ctrl-C is for the demo, which then stops the server in its own time.
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execv(arguments[0], arguments.data());
  _exit(127);
}

}  // namespace

absl::StatusOr<std::unique_ptr<OwnServer>> OwnServer::Start(const fs::path& folder) {
  std::error_code ignored;
  const fs::path program =
      fs::read_symlink("/proc/self/exe", ignored).parent_path() / "wayfix-server";
  if (access(program.c_str(), X_OK) != 0) {
    return NotFound("the demo needs {}, which is not there", program.string());
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> addresses, FreeLoopbackAddresses(2));
  std::unique_ptr<OwnServer> server(new OwnServer);
  server->address_ = addresses[0];
  server->http_address_ = addresses[1];
  const fs::path log = folder / "server.log";
  ASSIGN_OR_RETURN(server->process_, Spawn({program, "--data", folder / "data", "--listen",
                                            addresses[0], "--http", addresses[1]},
                                           log));
  RETURN_IF_ERROR(server->AwaitAnswer(log));
  return server;
}

OwnServer::~OwnServer() {
  if (process_ == 0) return;
  kill(process_, SIGTERM);
  waitpid(process_, nullptr, 0);
}

absl::Status OwnServer::AwaitAnswer(const fs::path& log) {
  constexpr std::chrono::seconds kPatience(60);
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (waitpid(process_, nullptr, WNOHANG) != 0) {
      process_ = 0;
      break;
    }
    ASSIGN_OR_RETURN(connection_, Connect({.server = address_}));
    if (MapClient(connection_).ListMaps().ok()) return absl::OkStatus();
  }
  return Unavailable("the demo's server did not start. Its log:\n{}", ReadFile(log).value_or(""));
}

}  // namespace wayfix::client
