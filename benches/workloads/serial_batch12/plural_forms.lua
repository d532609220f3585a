-- Compiles translated messages, with their placeholders and plural forms, into closures, and renders a game's notices.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

-- Compiles up to the next `|` or `}`. `{key}` is a placeholder, and `{key:one|other}` picks a form by a count.
local function compile(text, at, form_of)
    local parts = {}
    while text:find("^[^|}]", at) do
        local word = text:match("^{([^:}]*)", at)
        if word then
            at = at + 1 + #word
            local forms = {}
            while text:sub(at, at) ~= "}" do
                local form
                form, at = compile(text, at + 1, form_of)
                forms[#forms + 1] = form
            end
            at = at + 1
            if #forms == 0 then
                parts[#parts + 1] = function(values) return tostring(values[word]) end
            else
                parts[#parts + 1] = function(values) return forms[form_of(values[word])](values) end
            end
        else
            word = text:match("^[^{|}]*", at)
            at = at + #word
            parts[#parts + 1] = function() return word end
        end
    end
    return function(values)
        local out = ""
        for _, part in ipairs(parts) do out = out .. part(values) end
        return out
    end, at
end

local function polish_form(n)
    return n == 1 and 1 or n % 10 >= 2 and n % 10 <= 4 and math.floor(n % 100 / 10) ~= 1 and 2 or 3
end

local languages = {
    en = { form_of = function(n) return n == 1 and 1 or 2 end, texts = {
        loot = "{who} found {n:a coin|{n} coins} in {place}.",
        wait = "{place} opens in {n} {n:day|days}, for {m:one player|{m} players}.",
        join = "{who} has joined{m: alone| with a party of {m}}.",
    } },
    fr = { form_of = function(n) return n <= 1 and 1 or 2 end, texts = {
        loot = "{who} trouve {n} {n:sou|sous} dans {place}.",
        wait = "{place} ouvre dans {n} {n:jour|jours}, pour {m} {m:joueur|joueurs}.",
    } },
    pl = { form_of = polish_form, texts = {
        loot = "{who} ma {n:grosz|{n} grosze|{n} groszy} z {place}.",
        join = "{who} i {m} {m:kot|koty|kotow} w grze.",
    } },
}
local compiled = {}

local function translate(code, id, values)
    local key = code .. "." .. id
    if not compiled[key] then
        local language = languages[languages[code].texts[id] and code or "en"]
        compiled[key] = compile(language.texts[id], 1, language.form_of)
    end
    return compiled[key](values)
end

local CODES, IDS = { "en", "fr", "pl" }, { "loot", "wait", "join" }
local NAMES, PLACES = { "Ada", "Borys", "Celine", "Dag" }, { "Highmoor", "Saltmarsh", "Ember Keep" }
local digest = 0
for i = 0, 500000 - 1 do
    if i % 500 == 0 then compiled = {} end
    local values = { who = NAMES[roll(4) + 1], place = PLACES[roll(3) + 1], n = roll(30), m = 1 + roll(6) }
    local notice = translate(CODES[roll(3) + 1], IDS[roll(3) + 1], values)
    digest = (digest * 31 + #notice + notice:byte(math.floor(#notice / 2) + 1)) % 1000000007
end
print(digest)
