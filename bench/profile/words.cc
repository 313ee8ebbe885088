// Something for g++ to work on: prints the words of its input that match a pattern, by frequency.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>
#include <vector>

int main(int argc, char **argv)
{
    const std::regex pattern(argc > 1 ? argv[1] : ".*");
    std::map<std::string, long> counts;
    for (std::string word; std::cin >> word;)
        if (std::regex_match(word, pattern))
            counts[word]++;
    std::vector<std::pair<std::string, long>> ranked(counts.begin(), counts.end());
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](auto &left, auto &right) { return left.second > right.second; });
    for (auto &[word, count] : ranked)
        std::cout << count << ' ' << word << '\n';
}
