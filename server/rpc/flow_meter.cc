#include "server/rpc/flow_meter.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <fmt/core.h>

namespace wayfix {
namespace {

using Clock = std::chrono::steady_clock;

// RFC 9113, sections 4.1, 6 and 7.
constexpr std::size_t kHeaderBytes = 9;
constexpr std::uint8_t kData = 0, kHeaders = 1, kReset = 3, kSettings = 4, kWindowUpdate = 8,
                       kContinuation = 9;
constexpr std::uint8_t kEndStream = 1, kEndHeaders = 4, kPadded = 8;
constexpr std::size_t kSettingBytes = 6;
constexpr std::uint32_t kInitialWindowSetting = 4;
constexpr std::uint32_t kLow31Bits = 0x7fff'ffff;

// gRPC puts a flag and a length of four bytes before each message.
constexpr std::size_t kPrefixBytes = 5;

// Long enough for a robot to roam between access points, and for TCP to notice that it has.
constexpr std::chrono::seconds kLongestStall{5};

std::uint32_t ReadBigEndian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

std::string BigEndian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

// RST_STREAM and WINDOW_UPDATE both carry one number.
std::string FrameOf(std::uint8_t type, std::uint32_t stream, std::uint32_t value) {
  return BigEndian(4 << 8 | type) + '\0' + BigEndian(stream) + BigEndian(value);
}

// Ends a call with RESOURCE_EXHAUSTED. Literal fields leave the HPACK tables as they are (RFC 7541,
// section 6.2.2), and each of these is short enough for a length of one byte.
std::string Refusal(std::uint32_t stream, bool has_headers, const std::string& message) {
  std::string block;
  const auto add = [&](std::string_view name, std::string_view value) {
    block += '\0';
    for (const std::string_view text : {name, value}) {
      block += static_cast<char>(text.size());
      block += text;
    }
  };
  if (!has_headers) {
    add(":status", "200");
    add("content-type", "application/grpc");
  }
  add("grpc-status", "8");
  add("grpc-message", message);
  return BigEndian(block.size() << 8 | kHeaders) + static_cast<char>(kEndStream | kEndHeaders) +
         BigEndian(stream) + block + FrameOf(kReset, stream, 0);
}

// Moves bytes from the front of `source` until `target` has `size`, and says whether it does.
bool Fill(std::string& target, std::size_t size, std::string_view& source) {
  const std::string_view part = source.substr(0, size - target.size());
  target += part;
  source.remove_prefix(part.size());
  return target.size() == size;
}

}  // namespace

// A long message's request for room. The budget answers it on any thread.
struct FlowMeter::Admission {
  std::mutex mutex;
  Reservation reservation;
};

// One stream's bytes from the client. Offsets count flow-controlled bytes from its start.
struct FlowMeter::Flow {
  std::uint64_t received = 0;
  std::uint64_t admitted = 0;  // The end of the messages that may come in.
  std::uint64_t offered = 0;   // The sum of gRPC's window updates,
  std::uint64_t passed = 0;    // and of those that the client has had.

  // The message under way.
  std::string prefix;
  std::uint32_t length = 0;
  std::uint32_t left = 0;
  std::shared_ptr<Admission> admission;
  std::shared_ptr<void> counted;  // As under way.
  Reservation reservation;
  Clock::time_point deadline;  // With a reservation.
  bool refused = false;
  bool has_headers = false;  // From gRPC.

  Arrivals::Parked parked;  // Of the last long message. gRPC asks for no other before it is read.
};

FlowMeter::FlowMeter(std::string peer, const Limits& limits, ByteBudget& budget, Arrivals& arrivals,
                     std::function<void()> wake)
    : peer_(std::move(peer)),
      limits_(limits),
      budget_(budget),
      arrivals_(arrivals),
      wake_(std::move(wake)) {}

FlowMeter::~FlowMeter() = default;

FlowMeter::FrameHeader FlowMeter::ParseHeader(std::string_view bytes) {
  return {ReadBigEndian(bytes.substr(0, 3)), static_cast<std::uint8_t>(bytes[3]),
          static_cast<std::uint8_t>(bytes[4]), ReadBigEndian(bytes.substr(5, 4)) & kLow31Bits};
}

bool FlowMeter::FromClient(std::string_view bytes) {
  while (!bytes.empty()) {
    if (left_ == 0) {
      if (Fill(header_bytes_, kHeaderBytes, bytes) && !BeginClientFrame()) return false;
      continue;
    }
    const auto flow = frame_.type == kData ? flows_.find(frame_.stream) : flows_.end();
    if (flow != flows_.end() && (frame_.flags & kPadded) != 0 && left_ == frame_.length) {
      padding_ = std::min<std::uint32_t>(static_cast<std::uint8_t>(bytes.front()), --left_);
      flow->second->admitted += 1 + padding_;  // It uses up the window, but no memory.
      bytes.remove_prefix(1);
      continue;
    }
    const std::string_view part = bytes.substr(0, left_);
    if (flow != flows_.end()) {
      ReadData(*flow->second, part.substr(0, left_ - std::min(left_, padding_)));
    }
    left_ -= part.size();
    bytes.remove_prefix(part.size());
  }
  return true;
}

bool FlowMeter::BeginClientFrame() {
  frame_ = ParseHeader(std::exchange(header_bytes_, {}));
  left_ = frame_.length;
  padding_ = 0;
  if (frame_.type == kHeaders && frame_.stream > last_stream_) {
    last_stream_ = frame_.stream;
    flows_.emplace(frame_.stream, std::make_unique<Flow>());
  }
  if (frame_.type == kReset) flows_.erase(frame_.stream);
  const auto found = flows_.find(frame_.stream);
  if (frame_.type != kData || found == flows_.end()) return true;
  Flow& flow = *found->second;
  flow.received += frame_.length;
  return flow.received <= flow.passed + kWindow;
}

void FlowMeter::ReadData(Flow& flow, std::string_view bytes) {
  while (!bytes.empty()) {
    if (flow.left == 0) {
      if (!Fill(flow.prefix, kPrefixBytes, bytes)) return;
      flow.left = flow.length = ReadBigEndian(std::exchange(flow.prefix, {}).substr(1));
      flow.admitted += kPrefixBytes + (flow.length <= kWindow ? flow.length : 0);
      continue;
    }
    const std::size_t count = std::min<std::size_t>(flow.left, bytes.size());
    bytes.remove_prefix(count);
    flow.left -= count;
    if (flow.reservation) last_progress_ = Clock::now();
    if (flow.left > 0 || flow.length <= kWindow) continue;
    if (flow.reservation) {
      flow.parked = arrivals_.Park(peer_, flow.length, std::move(flow.reservation));
    } else {
      flow.admitted += flow.length;  // Padding's allowance has let it through.
    }
    flow.admission.reset();
    flow.counted.reset();
  }
}

void FlowMeter::FromServer(std::string_view bytes, std::string& to_client) {
  from_server_ += bytes;
  std::string_view rest = from_server_;
  while (rest.size() >= kHeaderBytes) {
    const std::size_t size = kHeaderBytes + ParseHeader(rest).length;
    if (rest.size() < size) break;
    ForwardServerFrame(rest.substr(0, size), to_client);
    rest.remove_prefix(size);
  }
  from_server_ = std::string(rest);
}

void FlowMeter::ForwardServerFrame(std::string_view frame, std::string& to_client) {
  const FrameHeader header = ParseHeader(frame);
  const std::string_view payload = frame.substr(kHeaderBytes);
  if (header.type == kWindowUpdate && header.stream != 0) {
    if (const auto flow = flows_.find(header.stream); flow != flows_.end()) {
      flow->second->offered += ReadBigEndian(payload) & kLow31Bits;
      PassCredit(header.stream, *flow->second, to_client);
    }
    return;
  }
  to_client += frame;
  if (header.type == kSettings) {
    // gRPC would give every stream megabytes to begin with.
    for (std::size_t at = 0; at + kSettingBytes <= payload.size(); at += kSettingBytes) {
      if (ReadBigEndian(payload.substr(at, 2)) == kInitialWindowSetting &&
          ReadBigEndian(payload.substr(at + 2, 4)) > kWindow) {
        to_client.replace(to_client.size() - payload.size() + at + 2, 4, BigEndian(kWindow));
      }
    }
  }
  if (header.type == kHeaders || header.type == kContinuation) {
    in_header_block_ = (header.flags & kEndHeaders) == 0;
  }
  if (const auto flow = flows_.find(header.stream);
      header.type == kHeaders && flow != flows_.end()) {
    flow->second->has_headers = true;
  }
  if (header.type == kReset || (header.type == kHeaders && (header.flags & kEndStream) != 0)) {
    flows_.erase(header.stream);
  }
}

void FlowMeter::PassCredit(std::uint32_t id, Flow& flow, std::string& to_client) {
  // gRPC offers more than has been admitted only once a call is waiting for this message.
  const bool wanted = flow.left > 0 && flow.length > kWindow && flow.offered > flow.admitted;
  // The health service reads from anyone, but only a connection that has shown a token gets room.
  const std::optional<Pacing> pacing =
      wanted && !flow.admission && !flow.refused ? arrivals_.PacingOf(peer_) : std::nullopt;
  if (pacing) {
    // gRPC refuses a message in its turn, but only after reading all of it, which may be 4 GB.
    if (flow.length / 2 > static_cast<std::uint32_t>(limits_.message_bytes) &&
        flow.length > 128 * kMebibyte) {
      flow.refused = true;
      to_client +=
          Refusal(id, flow.has_headers,
                  fmt::format("the message has {} bytes; the limit is {} (max_message_bytes)",
                              flow.length, limits_.message_bytes));
      return;
    }
    arrivals_.CountUnderWay(peer_, 1);
    flow.counted = {nullptr, [this](void*) { arrivals_.CountUnderWay(peer_, -1); }};
    flow.admission = std::make_shared<Admission>();
    flow.admission->reservation = budget_.TryTake(flow.length, *pacing);
    if (!flow.admission->reservation) {
      budget_.Take(
          flow.length,
          [weak = std::weak_ptr(flow.admission), wake = wake_](Reservation reservation) {
            if (const std::shared_ptr<Admission> admission = weak.lock()) {
              const std::lock_guard lock(admission->mutex);
              admission->reservation = std::move(reservation);
              wake();
            }
          },
          *pacing);
    }
  }
  if (flow.admission && !flow.reservation) {
    const std::lock_guard lock(flow.admission->mutex);
    flow.reservation = std::move(flow.admission->reservation);
    if (flow.reservation) {
      flow.admitted += flow.length;
      last_progress_ = Clock::now();
    }
    flow.deadline = Clock::now() + std::chrono::seconds(limits_.idle_seconds);
  }
  if (const std::uint64_t allowed = std::min(flow.offered, flow.admitted); allowed > flow.passed) {
    to_client += FrameOf(kWindowUpdate, id, allowed - flow.passed);
    flow.passed = allowed;
    if (flow.reservation) last_progress_ = Clock::now();
  }
}

bool FlowMeter::Review(std::string& to_client) {
  if (in_header_block_) return true;
  const Clock::time_point now = Clock::now();
  for (const auto& [id, flow] : flows_) {
    PassCredit(id, *flow, to_client);
    if (!flow->reservation) continue;
    const bool stalled = now - last_progress_ > kLongestStall;
    if (flow->deadline < now || (stalled && budget_.IsContended(flow->length))) return false;
  }
  return true;
}

}  // namespace wayfix
