#include <iostream>
#include <sstream>
#include <toml++/toml.h>

int main() {
    std::ostringstream source;
    for (int i = 0; i < 8000; i++)
        source << "[servers.s" << i * 7919 % 8000 << "]\nname = \"caf\\u00e9-" << i << "\"\nload = " << i % 97 << ".25\n"
               << "since = 20" << 10 + i % 20 << "-03-1" << i % 10 << "T08:00:00Z\nports = [" << i << ", 0x1f, 1_000]\n";
    std::string text = source.str();
    for (int round = 0; round < 4; round++) {
        toml::table table = toml::parse(text);
        double load = 0;
        for (auto &&[name, server] : *table["servers"].as_table()) load += server.at_path("load").value_or(0.0);
        std::ostringstream again, json;
        again << table;
        json << toml::json_formatter{table};
        text = again.str();
        std::cout << text.size() << ' ' << json.str().size() << ' ' << load << '\n';
    }
    try {
        std::cout << toml::parse("a = [1, 2") << '\n';
    } catch (const toml::parse_error &error) {
        std::cout << error.description() << '\n';
    }
}
