// Once a call waits for a message, gRPC invites all of it into memory, and tells the call its
// length only afterwards. Its own quota ends calls at random, and cannot slow one. So this meter
// reads each connection's HTTP/2 frames (RFC 9113) as they pass, learns each message's length from
// its prefix, and holds back the stream's WINDOW_UPDATE frames until the budget has room for the
// message. An idle stream costs nothing, and a stream that waits delays no other on its connection.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "server/engine/limits.h"
#include "server/rpc/arrivals.h"

namespace wayfix {

// For one connection, and one thread.
class FlowMeter {
 public:
  // What a stream may send unasked, in bytes. A message that fits needs no reservation.
  static constexpr std::uint32_t kWindow = 256 << 10;

  // `wake` is called, on any thread and even after the meter has gone, when Review has work.
  FlowMeter(std::string peer, const Limits& limits, ByteBudget& budget, Arrivals& arrivals,
            std::function<void()> wake);
  ~FlowMeter();

  // Reads bytes that go to gRPC as they are. False if the client has overrun its window.
  bool FromClient(std::string_view bytes);
  // Appends to `to_client` what it should see of gRPC's bytes.
  void FromServer(std::string_view bytes, std::string& to_client);
  // Lets in the messages that now have room. False if one has not come within the idle time, or has
  // stalled in room that others wait for.
  bool Review(std::string& to_client);

 private:
  struct FrameHeader {
    std::uint32_t length = 0;
    std::uint8_t type = 0;
    std::uint8_t flags = 0;
    std::uint32_t stream = 0;
  };
  struct Admission;
  struct Flow;

  static FrameHeader ParseHeader(std::string_view bytes);
  bool BeginClientFrame();
  void ReadData(Flow& flow, std::string_view bytes);
  void ForwardServerFrame(std::string_view frame, std::string& to_client);
  void PassCredit(std::uint32_t id, Flow& flow, std::string& to_client);

  const std::string peer_;
  const Limits& limits_;
  ByteBudget& budget_;
  Arrivals& arrivals_;
  const std::function<void()> wake_;

  std::map<std::uint32_t, std::unique_ptr<Flow>> flows_;  // By stream id.
  std::uint32_t last_stream_ = 0;
  // When a message that has room last sent bytes, or was asked for more.
  std::chrono::steady_clock::time_point last_progress_;

  // The client's frame under way. The connection's preface counts as one of no interest.
  std::string header_bytes_;
  FrameHeader frame_{.length = 24, .type = 0xff};
  std::uint32_t left_ = 24;
  std::uint32_t padding_ = 0;

  std::string from_server_;       // The start of a frame.
  bool in_header_block_ = false;  // Of gRPC's. No other frame may come within one.
};

}  // namespace wayfix
