// Threaded, template-heavy work with deep inlining. Usage: containers [THREADS [ROUNDS]]
#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

using Words = std::vector<std::string>;

Words make_words(std::mt19937& random) {
    Words words(2000);
    for (std::string& word : words) {
        std::ostringstream text;
        text << static_cast<char>('a' + random() % 26) << random() % 5000 << "-of-a-longer-name";
        word = text.str();
    }
    return words;
}

template <class Map>
std::size_t count_distinct(const Words& words) {
    Map counts;
    for (const std::string& word : words) ++counts[word];
    return counts.size();
}

std::size_t count_matches(const Words& words, const std::regex& pattern) {
    return std::count_if(words.begin(), words.end(),
                         [&](const auto& word) { return std::regex_search(word, pattern); });
}

double median_score(std::mt19937& random) {
    std::vector<double> scores(10000);
    std::generate(scores.begin(), scores.end(), [&] { return std::normal_distribution<>(0, 1)(random); });
    std::stable_sort(scores.begin(), scores.end());
    return scores[scores.size() / 2];
}

void work(unsigned seed, int rounds, double& result) {
    std::mt19937 random(seed);
    const std::regex pattern("[a-m][0-9]*7-");
    for (int round = 0; round < rounds; ++round) {
        Words words = make_words(random);
        std::sort(words.begin(), words.end());
        result += median_score(random) + static_cast<double>(count_matches(words, pattern));
        result += static_cast<double>(count_distinct<std::map<std::string, int>>(words) +
                                      count_distinct<std::unordered_map<std::string, int>>(words));
    }
}

}  // namespace

int main(int argc, char** argv) {
    std::vector<double> results(argc > 1 ? std::atoi(argv[1]) : 2);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (double& result : results) {
        threads.emplace_back(work, threads.size(), argc > 2 ? std::atoi(argv[2]) : 100, std::ref(result));
    }
    for (std::thread& thread : threads) thread.join();
    return std::accumulate(results.begin(), results.end(), 0.0) > 0 ? 0 : 1;
}
