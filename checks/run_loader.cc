// Loads an export with no Python in the process, and prints its answer to each line of input.
// Usage: run_loader EXPORT INPUT_TENSOR OUTPUT_TENSOR OP_LIBRARY... < trees

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "tensorflow/c/c_api.h"

namespace {

void Check(TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  std::cerr << TF_Message(status) << "\n";
  std::exit(1);
}

// Finds a tensor such as "operation:2".
TF_Output Find(TF_Graph* graph, const std::string& name) {
  const size_t colon = name.rfind(':');
  return {TF_GraphOperationByName(graph, name.substr(0, colon).c_str()),
          std::stoi(name.substr(colon + 1))};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  TF_Status* status = TF_NewStatus();
  for (int i = 4; i < argc; ++i) {
    TF_LoadLibrary(argv[i], status);
    Check(status);
  }
  TF_Graph* graph = TF_NewGraph();
  const char* tag = "serve";
  TF_Session* session = TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), nullptr, argv[1], &tag,
                                                     1, graph, nullptr, status);
  Check(status);

  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);
  const int64_t count = lines.size();
  TF_Tensor* trees = TF_AllocateTensor(TF_STRING, &count, 1, count * sizeof(TF_TString));
  auto* strings = static_cast<TF_TString*>(TF_TensorData(trees));
  for (int64_t i = 0; i < count; ++i) {
    TF_TString_Init(&strings[i]);
    TF_TString_Copy(&strings[i], lines[i].data(), lines[i].size());
  }

  const TF_Output input = Find(graph, argv[2]), output = Find(graph, argv[3]);
  TF_Tensor* answers = nullptr;
  TF_SessionRun(session, nullptr, &input, &trees, 1, &output, &answers, 1, nullptr, 0, nullptr,
                status);
  Check(status);
  strings = static_cast<TF_TString*>(TF_TensorData(answers));
  for (int64_t i = 0; i < count; ++i) {
    std::cout.write(TF_TString_GetDataPointer(&strings[i]), TF_TString_GetSize(&strings[i]));
    std::cout << "\n";
  }
  TF_CloseSession(session, status);
  Check(status);
}
