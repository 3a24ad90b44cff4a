#include "server/rpc/localize_call.h"

#include <pthread.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "server/rpc/raw_request.h"
#include "server/wire/requests.h"
#include "server/wire/results.h"

namespace wayfix {
namespace {

// Frames read and not yet answered, at which reading stops and flow control slows the client. A
// live stream keeps only tickets of most of them.
constexpr int kBatchWindow = 3;
constexpr int kLiveWindow = 256;
// Reading also stops at this many bytes of tickets and unsent results, whose size the client sways.
constexpr std::size_t kWindowBytes = 64 << 10;

std::size_t BytesOf(const Ticket& ticket) { return ticket.source.size() + ticket.camera.size(); }

using Completion = std::function<void(bool ok)>;

// One Localize call. The operations under way and its stream keep it alive.
class Call : public StreamListener, public std::enable_shared_from_this<Call> {
 public:
  Call(LocalizationService& service, grpc::ServerCompletionQueue& queue, Backend backend)
      : service_(service), queue_(queue), backend_(backend) {}

  void Accept() {
    service_.RequestLocalize(&context_, &wire_, &queue_, &queue_, Then(&Call::OnAccepted));
  }

  void OnResult(const FrameResult& result) override {
    v1::LocalizeResponse response;
    *response.mutable_result() = ToWire(result);
    const grpc::ByteBuffer bytes = Serialized(response);
    const std::lock_guard lock(mutex_);
    --in_engine_;
    held_bytes_ -= BytesOf(result.ticket);
    if (!ending_) Send(bytes);
    Advance();
  }

  void OnEnd(const absl::Status& reason) override {
    const std::lock_guard lock(mutex_);
    End(reason);
  }

 private:
  void* Then(void (Call::*step)(bool)) {
    return new Completion(std::bind_front(step, shared_from_this()));
  }

  void OnAccepted(bool ok) {
    if (!ok) return;
    std::make_shared<Call>(service_, queue_, backend_)->Accept();
    token_ = TokenOf(context_);
    peer_ = context_.peer();
    timer_.emplace(backend_.idle, [this] { OnIdle(); });
    const absl::Status admitted = backend_.gate.Admit(token_, Role::kRead).status();
    if (admitted.ok()) counted_ = backend_.arrivals.CountCall(peer_, pacing_);
    const std::lock_guard lock(mutex_);
    admitted.ok() ? Advance() : End(admitted);
  }

  // The engine calls back into this object, so it is called without the mutex. Only one read is
  // ever under way, which gives these three steps the request to themselves.
  void OnRead(bool ok) {
    if (!ok) {
      const std::lock_guard lock(mutex_);
      reading_ = false;
      client_done_ = true;
      return Advance();
    }
    request_.Arrive(peer_, backend_.arrivals);
    {
      const std::lock_guard lock(mutex_);
      parsing_ = true;
      if (!writing_) timer_->Pause();
    }
    // This thread serves many streams, so it leaves anything long to the workers.
    if (request_.length() <= MemoryBudget::kSmallMessage) return FindRoom();
    workers().Post(pacing_, [self = shared_from_this()] { self->FindRoom(); });
  }

  void FindRoom() {
    const std::size_t bytes =
        request_.Judge(*v1::LocalizeRequest::descriptor(), backend_.engine.limits());
    ByteBudget& budget = workers().memory().parsed;
    if (Reservation room = budget.TryTake(bytes, pacing_)) return Parse(std::move(room));
    const auto resume = [self = shared_from_this()](const Reservation& room) {
      self->workers().Post(self->pacing_, [self, room] { self->Parse(room); });
    };
    budget.Take(bytes, resume, pacing_);
  }

  void Parse(Reservation room) {
    v1::LocalizeRequest request;
    absl::Status status = request_.Parse(request);
    if (!started_ && status.ok()) {
      status = Start(request);
    } else if (started_ && (status.ok() || absl::IsResourceExhausted(status))) {
      status = TakeNextFrame(request, status, std::move(room));
    }
    const std::lock_guard lock(mutex_);
    reading_ = parsing_ = false;
    status.ok() ? Advance() : End(status);
  }

  WorkerPool& workers() const { return backend_.engine.workers(); }

  absl::Status AdmitToAllMaps() const {
    for (const std::string& map : maps_)
      RETURN_IF_ERROR(backend_.gate.Admit(token_, role_, map).status());
    return absl::OkStatus();
  }

  absl::Status Start(const v1::LocalizeRequest& request) {
    if (!request.has_start()) return InvalidArgument("the first message must be `start`");
    const v1::StreamStart& start = request.start();

    role_ = start.landmarks() == v1::LANDMARK_MODE_LEARN || start.refresh() ? Role::kLearn
                                                                            : Role::kRead;
    ASSIGN_OR_RETURN(const auto grant, backend_.gate.Admit(token_, role_, start.map()));
    ASSIGN_OR_RETURN(StreamSetup setup, FromWire(start, backend_.engine.limits()));
    maps_ = setup.Maps();
    RETURN_IF_ERROR(AdmitToAllMaps());
    setup.owner = grant->name;
    for (const v1::Camera& camera : start.cameras()) cameras_.push_back(camera.name());
    pacing_ = setup.pacing;
    counted_ = backend_.arrivals.CountCall(peer_, pacing_);
    const int window = setup.pacing == Pacing::kLive ? kLiveWindow : kBatchWindow;
    ASSIGN_OR_RETURN(const std::shared_ptr<Stream> stream,
                     backend_.engine.streams().Open(std::move(setup), shared_from_this()));
    started_ = true;

    v1::LocalizeResponse response;
    *response.mutable_started()->mutable_limits() = ToWire(backend_.engine.limits());
    const TrackerOptions& tracking = stream->setup().options.tracker;
    *response.mutable_started()->mutable_odometry_noise() = ToWire(tracking.noise);
    response.mutable_started()->set_max_sigma_m(tracking.max_sigma_m);
    if (const auto model = stream->map().state()->model) {
      response.mutable_started()->set_model_version(model->version());
    }
    std::unique_lock lock(mutex_);
    stream_ = stream;
    window_ = window;
    if (!ending_) {
      Send(Serialized(response));
      return absl::OkStatus();
    }
    lock.unlock();
    stream->End(absl::OkStatus());  // The call ended while its stream was being opened.
    return absl::OkStatus();
  }

  // A frame that was refused before parsing is answered as a bad one.
  absl::Status TakeNextFrame(v1::LocalizeRequest& request, const absl::Status& refusal,
                             Reservation room) {
    if (!request.has_frame()) return InvalidArgument("every message after `start` must be a frame");
    RETURN_IF_ERROR(AdmitToAllMaps());
    v1::Frame& frame = *request.mutable_frame();
    Ticket ticket = TicketFor(frame);
    std::unique_lock lock(mutex_);
    ++in_engine_;
    held_bytes_ += BytesOf(ticket);
    const std::shared_ptr<Stream> stream = stream_.lock();
    lock.unlock();
    if (stream) {
      stream->Submit(std::move(ticket),
                     refusal.ok() ? TakeFrame(frame, &cameras_, backend_.engine.limits()) : refusal,
                     std::move(room));
    }
    return absl::OkStatus();
  }

  void OnWritten(bool ok) {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    held_bytes_ -= unsent_.front().Length();
    unsent_.pop_front();
    if (ok) return Advance();
    unsent_.clear();
    End(Cancelled("the client has gone"));
  }

  void OnFinished(bool /*ok*/) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Stream> stream = stream_.lock();
    lock.unlock();
    if (stream) stream->End(absl::OkStatus());
  }

  void OnIdle() {
    const std::lock_guard lock(mutex_);
    // A client that does not read would never get the status either.
    if (writing_ || ending_) return context_.TryCancel();
    if (parsing_ || backend_.arrivals.HasUnderWay(peer_)) return timer_->Restart();
    End(DeadlineExceeded("no frame came for {} s (idle_seconds)",
                         backend_.engine.limits().idle_seconds));
  }

  // The rest want the mutex held.

  void Send(const grpc::ByteBuffer& response) {
    held_bytes_ += response.Length();
    unsent_.push_back(response);
  }

  void End(const absl::Status& status) {
    if (!ending_) ending_ = status;
    Advance();
  }

  // Starts whichever operations can start. Results that are ready go out before the status.
  void Advance() {
    if (finished_) return;
    const int unanswered = in_engine_ + static_cast<int>(unsent_.size());
    if (!ending_ && client_done_ && unanswered == 0) ending_ = absl::OkStatus();
    if (!writing_ && !unsent_.empty()) {
      writing_ = true;
      wire_.Write(unsent_.front(), Then(&Call::OnWritten));
    }
    if (!ending_ && !reading_ && !client_done_ && unanswered < window_ &&
        held_bytes_ < kWindowBytes) {
      reading_ = true;
      wire_.Read(request_.buffer(), Then(&Call::OnRead));
    }
    if (ending_ && !writing_) {
      finished_ = true;
      wire_.Finish(ToGrpc(*ending_), Then(&Call::OnFinished));
    }
    in_engine_ > 0 && !writing_ && !ending_ ? timer_->Pause() : timer_->Restart();
  }

  LocalizationService& service_;
  grpc::ServerCompletionQueue& queue_;
  const Backend backend_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> wire_{&context_};

  // For whoever handles a read.
  RawRequest request_;
  std::string peer_;
  Pacing pacing_ = Pacing::kLive;
  std::shared_ptr<void> counted_;
  bool started_ = false;
  std::string token_;
  std::vector<std::string> maps_;
  Role role_ = Role::kRead;
  std::vector<std::string> cameras_;

  std::mutex mutex_;
  std::weak_ptr<Stream> stream_;
  std::deque<grpc::ByteBuffer> unsent_;  // While `writing_`, the first is on its way.
  int window_ = 1;
  int in_engine_ = 0;
  std::size_t held_bytes_ = 0;
  bool reading_ = false;
  bool parsing_ = false;  // The read's message has come, and is with the server.
  bool writing_ = false;
  bool client_done_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;

  std::optional<IdleWatch::Timer> timer_;  // Last, so that it stops before the rest goes.
};

}  // namespace

LocalizationService::LocalizationService(Backend backend) : backend_(backend) {
  MarkMethodStreamed(MethodIndex(v1::LocalizationService::service_full_name(), "LocalizeFrame"),
                     NewBlockingHandler(backend, [this](BlockingCall& call) {
                       return ToGrpc(AnswerFrame(call));
                     }));
}

std::jthread LocalizationService::ServeStreams(grpc::ServerCompletionQueue& queue) {
  // Not on the new thread: by the time that runs, the queue may be shut down, and gRPC would abort.
  std::make_shared<Call>(*this, queue, backend_)->Accept();
  return std::jthread([&queue] {
    pthread_setname_np(pthread_self(), "streams");
    void* tag = nullptr;
    bool ok = false;
    while (queue.Next(&tag, &ok)) (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  });
}

absl::Status LocalizationService::AnswerFrame(BlockingCall& call) {
  Engine& engine = backend_.engine;
  v1::LocalizeFrameRequest request;
  const absl::Status read = call.ReadOnly(request);
  // A request with too many elements is answered as a bad frame.
  if (!absl::IsResourceExhausted(read)) RETURN_IF_ERROR(read);
  RETURN_IF_ERROR(
      backend_.gate.Admit(TokenOf(call.context()), Role::kRead, request.map()).status());
  ASSIGN_OR_RETURN(StreamSetup setup, SetupFor(request, engine.limits()));
  v1::Frame& frame = *request.mutable_frame();
  Ticket ticket = TicketFor(frame);
  ASSIGN_OR_RETURN(
      const FrameResult answered,
      engine.streams().AnswerOne(std::move(setup), std::move(ticket),
                                 read.ok() ? TakeFrame(frame, nullptr, engine.limits()) : read));
  call.WriteLast(ToWire(answered));
  return absl::OkStatus();
}

}  // namespace wayfix
