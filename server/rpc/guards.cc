#include "server/rpc/guards.h"

#include <utility>
#include <vector>

#include "server/rpc/calls.h"

namespace wayfix {
namespace {

namespace hooks = grpc::experimental;

// Reflection is gRPC's own service, so only an interceptor can put it behind the gate.
class ReflectionGuard : public hooks::Interceptor {
 public:
  ReflectionGuard(grpc::ServerContextBase& context, Gate& gate) : context_(context), gate_(gate) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::POST_RECV_INITIAL_METADATA) &&
        !gate_.Admit(TokenOf(context_), Role::kRead).ok()) {
      context_.TryCancel();
    }
    batch->Proceed();
  }

 private:
  grpc::ServerContextBase& context_;
  Gate& gate_;
};

class ReflectionGuards : public hooks::ServerInterceptorFactoryInterface {
 public:
  explicit ReflectionGuards(Gate& gate) : gate_(gate) {}

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    if (call->method() == nullptr ||
        !std::string_view(call->method()).starts_with("/grpc.reflection.")) {
      return nullptr;
    }
    return new ReflectionGuard(*call->server_context(), gate_);
  }

 private:
  Gate& gate_;
};

}  // namespace

void GuardReflection(Gate& gate, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(std::make_unique<ReflectionGuards>(gate));
  builder.experimental().SetInterceptorCreators(std::move(guards));
}

}  // namespace wayfix
