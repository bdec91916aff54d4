//! Failures that a log states with no word such as "error".

/// A program that fails says so last. The same words earlier on are mostly of something optional.
const LAST_LINES: usize = 6;

/// Words that mean a failure wherever they are.
pub fn is_stated(line: &str) -> bool {
    let pattern = regex!(
        r"(?xi-u)\b(?:was|were|been|is)\ (?:aborted|killed|terminated)\b | \bdue\ to\ (?:an?\ |previous\ )?(?:\w+\ )?errors?\b
          | \berror\ (?:has\ )?occurr?ed | \b(?:has\ crashed|stopped\ working|giving\ up|aborting)\b
          | \b(?:unhandled|uncaught|caught)\ (?:an?\ )?(?:\w+\ )?exception | \bexception\ (?:caught|in\ thread|occurr?ed)
          | \b(?:terminated|exited|died|killed)\ (?:with|by|on|due\ to)\ (?:signal|SIG) | \b(?:caught|received)\ signal\ (?:SIG(?:ABRT|BUS|FPE)|[4678]\b|11\b)
          | \bsignal\ (?:\d+\ \()?SIG(?:ABRT|SEGV|BUS) | ^(?:stack\ dump|floating\ point\ exception|abort\ trap|trace/breakpoint\ trap) | ^panic: | Process\ received\ signal | \bMemory\ fault\b
          | (?u:错误|錯誤|エラー|오류|[Оо]шибка)\ ?(?:[:0-9]|(?u:：)) | \b(?:Fehler|erreur|errore|erro)\ ?(?::|[1-9])"
    );
    pattern.is_match(line)
}

fn is_negative(line: &str) -> bool {
    let pattern = regex!(
        r"(?xi-u)\b(?:cannot|can't|can\ not|could\ not|couldn't|unable\ to|fail(?:s|ed|ure|ing)?|abort(?:ed)?|crash(?:ed)?|segfault
            | invalid|illegal|unsupported|incompatible|unrecogni[sz]ed|unavailable|insufficient|corrupt(?:ed|ion)?|mismatch(?:ed)?
            | denied|refused|timed\ out|exceed(?:s|ed)|exhausted|deadlock|hangs?|hung|dead|stuck|faulty?|errored|exception|unresolved|incorrect)(?:[\s:,;!)]|\.?$|\.\s)
          | (?:\bnot|n't)\ (?:be\ |been\ |yet\ |currently\ )?(?:found|find|supported|support|available|installed|implemented|initiali[sz]ed|detected
              | enough|exist|match|allowed|permitted|compatible|loaded|valid|recogni[sz]ed|responding)\b
          | \bno\ (?:[\w-]+\ ){1,4}(?:found|available|detected)\b | ^no\ (?:\w+\ ){0,3}(?:devices?|GPUs?|platforms?)\b | ^which:\ no\  | \bnot\ validate | \bno\ (?:device|such|suitable|usable|valid|compatible|supported)\b
          | \bout\ of\ (?:\w+\ )?(?:memory|range|bounds|resources) | \bthere\ (?:is|was)\ a\ problem | \bimpossible\ to | \bnot\ executable | \btoo\ (?:old|new|large|big|small|many|few|long)\b
          | \b(?:is|are)\ (?:missing|required)\b | \b(?:must\ be|needs|requires)\b | \bplease\ (?:install|update|upgrade|set|recompile|rebuild)\b
          | (?:^|[\s\[(])err(?:or)?[\s\])] | \b(?:returned|status|code|err|ret)\ ?[:=]?\ ?\(?-[1-9]\d*(?:[\s),]|\.?$)
          | \bunknown\ (?:\w+\ )?(?:device|option|argument|platform|gpu|target|architecture|type)\b
          | (?u:失败|失敗|无法|找不到|不支持)"
    );
    pattern.is_match(line)
}

/// It says that the program finished, or went on without something.
fn is_reassuring(line: &str) -> bool {
    let pattern = regex!(
        r"(?xi-u)\b(?:succe(?:ss|eded)\w*|passed|done|finished|completed?|ok|built\ target|written\ to|up[\ -]to[\ -]date|listening)\b
          | \b(?:proceeding|continuing|skipp(?:ing|ed)|ignor(?:e|ing|ed)|disabling|instead|optional|retrying|fall(?:ing)?\ ?back)\b
          | \b(?:will\ (?:not\ )?(?:be|use)|using\ (?:the\ )?(?:default|cpu))\b | ^\[\ *\d+(?:%|/\d+)\]"
    );
    pattern.is_match(line)
}

/// A compiler's remarks, CMake's probes, command lines and the rows of a table report no failure.
fn is_remark(line: &str) -> bool {
    let pattern = regex!(
        r"(?x-u)\b(?:note|remark|[Ii]nfo|INFO|DEBUG)\b | ^(?:--\ |checking\ |\||\#|//|\$\ ) | \ -[DIW]\w(?u:.*)\ -\w | \ -\w(?u:.*)\ -[DIW]\w | [!-~]\ {4,}[!-~]"
    );
    super::errors::is_warning(line) || pattern.is_match(line)
}

/// Which of a log's lines say that something is wrong, with nothing reassuring after them.
pub fn last_words(lines: &[(u32, &str)], is_known: impl Fn(u32) -> bool) -> Vec<usize> {
    let last = lines.iter().enumerate().rev().take(LAST_LINES);
    let is_wrong = |(number, line)| {
        let rest = super::errors::without_harmless(line);
        !is_remark(line) && (is_negative(&rest) || rest == line && is_known(number))
    };
    let unanswered = last.take_while(|(_, it)| !is_reassuring(it.1) || denies_success(it.1));
    unanswered.filter(|(_, it)| is_wrong(**it)).map(|(index, _)| index).collect()
}

fn denies_success(line: &str) -> bool {
    regex!(r"(?i-u)(?:not|n't|to) (?:be )?(?:succe|complete|finish|pass)").is_match(line)
}

/// Programs that end well also say what a machine lacks. Such a line is no failure if it tells of
/// nothing that was tried, nothing gives up after it, and it follows the work's result or is a row
/// in a list of properties.
pub fn is_afterthought(lines: &[(u32, &str)], index: usize) -> bool {
    let lack = regex!(
        r"(?xi-u)(?:\bnot|n't)\ (?:\w+\ )?(?:found|support(?:ed)?|available|installed|implemented|detected|enabled)\b
          | \bun(?:supported|available)\b | \bno\ (?:[\w-]+\ ){1,4}(?:found|available|detected)\b | \b(?:requires|needs|is\ missing)\b"
    );
    let defeat = regex!(
        r"(?i-u)\b(?:can ?not|can't|could ?n[o']t|unable|fail|abort|exit|quit|stop|terminat|sorry|please|invalid|err)"
    );
    let result = regex!(
        r"(?xi-u)\b(?:pass(?:ed)?|finished|completed?|succe(?:ss|eded)\w*|elapsed|total\ time|results?|accuracy|checksum|converged)\b
          | ^(?:all\ )?done\b | \d\ ?(?:[GTM]FLOP|[GM]i?B/s|ms\b)"
    );
    let preparation =
        regex!(r"(?i-u)init|load|buil[dt]|compil|configur|install|creat|connect|pars|read");
    let is_row =
        |line: &str| regex!(r"^[\w ()/.-]{2,60}(?::|=|\.{3})\s*\S+(?: \S+){0,2}$").is_match(line);
    let (before, rest) = lines.split_at(index);
    let follows_result =
        before.iter().any(|it| result.is_match(it.1) && !preparation.is_match(it.1));
    let is_listed = is_row(rest[0].1) && before.last().is_some_and(|it| is_row(it.1));
    lack.is_match(rest[0].1)
        && !rest.iter().any(|it| defeat.is_match(it.1))
        && (follows_result || is_listed)
}
