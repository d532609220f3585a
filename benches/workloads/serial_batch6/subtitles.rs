// Reads SubRip subtitles, retimes them for another frame rate, joins a speaker's close cues, and writes WebVTT.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Cue<'a> {
    start: i64,
    stop: i64,
    speaker: &'a str,
    text: String,
}

const SPEAKERS: [&str; 3] = ["ANNA", "GUARD", "OLD TOM"];
const WORDS: [&str; 11] =
    ["we", "must", "leave", "before", "dawn", "the", "gate", "is", "<i>never</i>", "open", "here"];

fn stamp(ms: i64, mark: char) -> String {
    format!("{:02}:{:02}:{:02}{mark}{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, ms % 1000)
}

fn parse_stamp(text: &str) -> i64 {
    let mut fields = text.split([':', ',']);
    let mut next = || fields.next().unwrap().parse::<i64>().unwrap();
    ((next() * 60 + next()) * 60 + next()) * 1000 + next()
}

fn make_episode(dice: &mut Dice) -> String {
    let mut out = String::new();
    let mut clock = 0;
    for number in 1..=600 {
        let start = clock + dice.roll(1500);
        clock = start + 800 + dice.roll(3000);
        let speaker = SPEAKERS[dice.roll(3) as usize];
        out += &format!("{number}\n{} --> {}\n{speaker}:", stamp(start, ','), stamp(clock, ','));
        for _ in 0..2 + dice.roll(8) {
            out.push(' ');
            out += WORDS[dice.roll(WORDS.len() as i64) as usize];
        }
        out += "\n\n";
    }
    out
}

fn parse(episode: &str) -> Vec<Cue<'_>> {
    let mut cues = Vec::new();
    for block in episode.trim().split("\n\n") {
        let mut lines = block.lines().skip(1);
        let (start, stop) = lines.next().unwrap().split_once(" --> ").unwrap();
        let (speaker, text) = lines.next().unwrap().split_once(": ").unwrap();
        let text = text.replace("<i>", "").replace("</i>", "");
        cues.push(Cue { start: parse_stamp(start), stop: parse_stamp(stop), speaker, text });
    }
    cues
}

fn main() {
    let mut dice = Dice(1);
    let mut checksum = 0;
    for _ in 0..300 {
        let episode = make_episode(&mut dice);
        let mut joined: Vec<Cue> = Vec::new();
        for mut cue in parse(&episode) {
            cue.start = cue.start * 24 / 25 + 500;
            cue.stop = cue.stop * 24 / 25 + 500;
            match joined.last_mut() {
                Some(last) if last.speaker == cue.speaker && cue.start - last.stop < 700 => {
                    last.stop = cue.stop;
                    last.text.push('\n');
                    last.text += &cue.text;
                }
                _ => joined.push(cue),
            }
        }
        let mut out = String::from("WEBVTT\n\n");
        for cue in &joined {
            let (start, stop) = (stamp(cue.start, '.'), stamp(cue.stop, '.'));
            out += &format!("{start} --> {stop}\n<v {}>{}\n\n", cue.speaker.to_lowercase(), cue.text);
        }
        for byte in out.bytes() {
            checksum = (checksum * 31 + byte as i64) % 1000000007;
        }
    }
    println!("{checksum}");
}
