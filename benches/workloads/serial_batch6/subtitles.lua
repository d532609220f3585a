-- Reads SubRip subtitles, retimes them for another frame rate, joins a speaker's close cues, and writes WebVTT.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local floor = math.floor
local speakers = { "ANNA", "GUARD", "OLD TOM" }
local words = { "we", "must", "leave", "before", "dawn", "the", "gate", "is", "<i>never</i>", "open", "here" }

local function stamp(ms, mark)
    local hours, minutes, seconds = floor(ms / 3600000), floor(ms / 60000) % 60, floor(ms / 1000) % 60
    return string.format("%02d:%02d:%02d%s%03d", hours, minutes, seconds, mark, ms % 1000)
end

local function parse_stamp(text)
    local hours, minutes, seconds, ms = text:match("(%d+):(%d+):(%d+),(%d+)")
    return ((tonumber(hours) * 60 + tonumber(minutes)) * 60 + tonumber(seconds)) * 1000 + tonumber(ms)
end

local function make_episode()
    local out, clock = {}, 0
    for number = 1, 600 do
        local start = clock + roll(1500)
        clock = start + 800 + roll(3000)
        local speaker = speakers[1 + roll(3)]
        out[#out + 1] = string.format("%d\n%s --> %s\n%s:", number, stamp(start, ","), stamp(clock, ","), speaker)
        for _ = 1, 2 + roll(8) do out[#out + 1] = " " .. words[1 + roll(#words)] end
        out[#out + 1] = "\n\n"
    end
    return table.concat(out)
end

local function parse(episode)
    local cues = {}
    for start, stop, speaker, text in episode:gmatch("%d+\n(%S+) %-%-> (%S+)\n([^:]+): ([^\n]*)\n\n") do
        text = text:gsub("</?i>", "")
        cues[#cues + 1] = { start = parse_stamp(start), stop = parse_stamp(stop), speaker = speaker, text = text }
    end
    return cues
end

local checksum = 0
for _ = 1, 300 do
    local joined = {}
    for _, cue in ipairs(parse(make_episode())) do
        cue.start = floor(cue.start * 24 / 25) + 500
        cue.stop = floor(cue.stop * 24 / 25) + 500
        local last = joined[#joined]
        if last and last.speaker == cue.speaker and cue.start - last.stop < 700 then
            last.stop = cue.stop
            last.text = last.text .. "\n" .. cue.text
        else
            joined[#joined + 1] = cue
        end
    end
    local parts = { "WEBVTT\n\n" }
    for _, cue in ipairs(joined) do
        local start, stop = stamp(cue.start, "."), stamp(cue.stop, ".")
        parts[#parts + 1] = string.format("%s --> %s\n<v %s>%s\n\n", start, stop, cue.speaker:lower(), cue.text)
    end
    local out = table.concat(parts)
    for i = 1, #out do checksum = (checksum * 31 + out:byte(i)) % 1000000007 end
end
print(checksum)
