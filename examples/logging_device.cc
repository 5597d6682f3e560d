// Shows the ops that a gradient is made of, with a device that logs them.

#include "logging_device.h"

#include <iostream>
#include <memory>

#include "unified_api/unified_api.h"

int main() {
  using examples::LoggingDevice;
  using unified::Tensor;
  try {
    const unified::Runtime runtime;
    unified::OrThrow(runtime.context().RegisterCustomDevice(
        LoggingDevice::kName, std::make_shared<LoggingDevice>(std::cout)));

    const unified::DeviceScope logged("LOG:0");
    const auto f = [](const Tensor& x) { return Sum(x * x); };
    const Tensor slope = unified::Grad(f)(unified::Constant({1.0, 2.0}));
    std::cout << slope << '\n';
    return 0;
  } catch (const unified::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
