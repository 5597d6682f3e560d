// The lower level of the API: one function, written against AbstractContext,
// runs eagerly and is traced. This level returns statuses and never throws;
// OrThrow keeps the example's own code short.

#include <initializer_list>
#include <iostream>
#include <string_view>

#include "unified_api/casting.h"
#include "unified_api/unified_api.h"

using namespace unified;

namespace {

Handle Apply(AbstractContext& context, std::string_view type,
             std::string_view name, std::initializer_list<Handle> inputs) {
  const auto operation = context.CreateOperation();
  OrThrow(operation->Reset(type));
  OrThrow(MaybeSetOpName(*operation, name));
  for (const Handle& input : inputs) OrThrow(operation->AddInput(input));
  return OrThrow(operation->Execute()).front();
}

// x * sigmoid(x), in whichever context it is given.
Handle Swish(AbstractContext& context, const Handle& x) {
  std::cout << (isa<TracingContext>(context) ? "Tracing\n" : "Running\n");
  return Apply(context, "Mul", "gated",
               {x, Apply(context, "Sigmoid", "gate", {x})});
}

void Show(const Handle& handle) {
  if (const auto* eager = dyn_cast<EagerTensor>(handle.get())) {
    std::cout << "  a value: " << eager->array() << '\n';
  } else {
    std::cout << "  a stand-in: " << handle->dtype() << handle->shape() << '\n';
  }
}

bool Example() {
  const auto eager = OrThrow(EagerContext::Create());
  const Handle x =
      MakeRef<EagerTensor>(OrThrow(Array::CopyOf<float>({-1, 0, 1}, {3})));
  const Handle direct = Swish(*eager, x);
  Show(direct);

  const auto trace = OrThrow(CreateTracingContext("swish"));
  const Handle parameter = OrThrow(trace->AddParameter({kFloat, {kAny}, "x"}));
  const Handle result = Swish(*trace, parameter);
  Show(result);
  OrThrow(eager->RegisterFunction(OrThrow(trace->Finalize({{result}}))));

  std::cout << "Calling the traced function by its name\n";
  const Handle called = Apply(*eager, "swish", "call", {x});
  Show(called);
  return SameBits(cast<EagerTensor>(*called).array(),
                  cast<EagerTensor>(*direct).array());
}

}  // namespace

int main() {
  try {
    return Example() ? 0 : 1;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
