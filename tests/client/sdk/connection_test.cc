#include "client/sdk/connection.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"

namespace wayfix::client {
namespace {

using testing::FailsWith;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(ConnectionOptions, UseTlsEverywhereButOnLoopback) {
  for (const char* server : {"127.0.0.1:1", "127.8.0.2:1", "localhost:1", "[::1]:1"}) {
    EXPECT_FALSE(ConnectionOptions{.server = server}.UsesTls()) << server;
    EXPECT_TRUE((ConnectionOptions{.server = server, .ca_file = "ca.pem"}.UsesTls())) << server;
  }
  for (const char* server : {"192.0.2.1:1", "127.0.0.1.example:1", "localhost.example:1"}) {
    EXPECT_TRUE(ConnectionOptions{.server = server}.UsesTls()) << server;
    EXPECT_FALSE((ConnectionOptions{.server = server, .plaintext = true}.UsesTls())) << server;
  }
}

TEST(Connect, RefusesOptionsThatCannotWork) {
  EXPECT_TRUE(FailsWith(Connect({.server = "localhost"}), "must be HOST:PORT"));
  EXPECT_TRUE(FailsWith(Connect({.server = "http://localhost:1"}), "must be HOST:PORT"));
  EXPECT_TRUE(FailsWith(Connect({.cert_file = "robot.pem"}), "both a certificate file and a key"));
  EXPECT_TRUE(FailsWith(Connect({.ca_file = "ca.pem", .plaintext = true}), "choose one"));
  EXPECT_TRUE(FailsWith(Connect({.ca_file = "missing.pem"}), "cannot read the CA file"));
}

TEST(Connect, NeverRepeatsATokenInAnError) {
  for (const ConnectionOptions& options :
       {ConnectionOptions{.token = "made-up twice"}, ConnectionOptions{.token_file = "made-up"}}) {
    const absl::Status status = Connect(options).status();
    EXPECT_TRUE(FailsWith(status, "token"));
    EXPECT_THAT(status.ToString(), Not(HasSubstr("made-up")));
  }
}

}  // namespace
}  // namespace wayfix::client
