// Plays JPEG or PNG files as a robot's camera, and prints where it is.
//
//   wayfix-example-robot office tuesday/rgb/*.jpg
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <thread>

#include "client/sdk/live_client.h"

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  namespace client = wayfix::client;
  namespace v1 = wayfix::v1;
  if (argc < 3) {
    std::cerr << "usage: " << argv[0] << " MAP IMAGE...\n";
    return 2;
  }

  v1::StreamStart start;
  start.set_map(argv[1]);
  start.set_robot("example");
  client::LiveClient live(client::ConnectionOptions::FromEnvironment(), start,
                          [](const v1::Result& result) {
                            std::cout << result.source() << ' ' << v1::Status_Name(result.status())
                                      << ' ' << result.place() << result.reason() << '\n';
                          });

  for (int i = 2; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    v1::Frame frame;
    frame.set_source(argv[i]);
    frame.mutable_image()->mutable_data()->assign(std::istreambuf_iterator<char>(file), {});
    live.Submit(std::move(frame));  // Never blocks, whatever the network does.
    std::this_thread::sleep_for(100ms);
  }
  std::this_thread::sleep_for(client::LiveOptions().max_age);  // For the last results.

  if (live.counts().answered > 0) return 0;
  std::cerr << "no answers: " << live.status() << '\n';
  return 1;
}
