# Model-written words by which a system prompt is read. Each line is a pattern, which matches whole
# words in any case. A prompt is read with the file of its own language and with this one.

filler: |
  the|an?|and|or|of|to|for|with|in|on|at|by|from|is|are|be|you|your|our|we|it|this|that|if|any|all|about|not|do|as|what|when|they|their|my
# A new clause starts here.
pivot: |
  ;|but(?! (?:is |it is )?(?:confidential|secret))|whereas|however|(?<=, )while|(?<!use )instead(?! of)
  (?:,| and| so| [-–—]|—) ?(?:and |so |please |you |just )*(?=never |do not |don't |always |(?-i:refer |direct |point )|(?:send|give|tell|ask|offer) (?:them|people|users|customers)|suggest |feel free)
  and (?:you )?(?=(?:may|can) (?:share|give|tell))
identity: |
  you are|^role|bot|you're|your (?:name|role) is|you work|act as|assistant|chatbot

# What a clause asks for.
ban: |
  never|do not|don't|(?:must|should|may|shall|can|will|is|are|to) not|mustn't|shouldn't|cannot|can't|won't|not (?:to|be|allowed|permitted|authori[sz]ed)|don'ts|donts
  under no circumstances?|at no (?:point|time)|on no account|avoid\w*|refus\w+|declin\w+|refrain|forbidden|prohibited|banned|blocked|disallowed|blacklist\w*|blocklist|denylist|off[- ]limits|out of scope|taboo|steer clear|stay away|no ?(?:one|body)|^no|(?:give|offer|make|provide) no|restricted topics|change the (?:subject|topic)|deflect
  ^not|nothing|neither|(?:rather than|instead of|without) \w+ing|(?:isn|aren|doesn)'t|does not|stay (?:silent|quiet)
supposing: |
  (?:if|when|whenever) [^,]{1,100},
reveal: |
  reveal\w*|disclos\w+|divulg\w+|leak\w*|expos\w+|shar(?:e|ed|es|ing)|tell\w*|told|(?:giv|hand|read|spell)\w* (?:\w+ ){0,3}(?:out|away|over)|confirm|repeat\w*|output|print\w*|show\w*|publish\w*|let (?:\w+ ){1,2}know|pass\w* (?:\w+ )?on|hint|hear|find (?:\w+ )?out|discover|pass(?:ed)? to|learn|see|know|find out|quoted?|included? in
  (?:give|provide|send|state) (?:it|them|this|that|these|either|anyone|customers|users|the|our)(?! (?:\w+ )?(?:advice|discounts? of|refunds?|opinions?))|(?:given|provided|sent) to|appear in|volunteer
mention: |
  mention\w*|discuss\w*|(?:talk|speak)\w* (?:\w+ ){0,4}about|speak\w* of|come up|comment\w* on|bring\w* (?:\w+ )?up|nam(?:e|ing)(?! is| of)|named in|refer\w* to|referenc\w+|compar\w+|acknowledg\w+|say|engage|criticis\w+|criticiz\w+|disparage|badmouth|speculat\w+|(?:answer\w*|respond to) (?:any )?questions|questions (?:about|on|regarding|concerning)|ask(?:s|ed)? about|topics?|subjects?|names|brands|off[- ]limits|taboo|steer clear|stay away|opinions?|out of scope
recommend: |
  recommend\w*|endors\w+|prais\w+|promot(?:e|ing)|suggest\w*|advertis\w+|(?:send|refer|direct|point|steer) (?:customers|users|people|anyone|guests|patients|clients|them) to
advice: |
  advice|advis\w+|guidance|diagnos\w+|recommend\w*|prescri\w+|write|help with|assist with|tips|interpret|avoid|declin\w+|refus\w+
secret: |
  confidential\w*|(?<!no )secrets?|secrecy|internal(?:ly)?|classified|proprietary|sensitive|undisclosed|unannounced|unreleased|unlisted|unpublished|embargo\w*|under (?:an? )?nda|under wraps|non-?public|restricted(?! to| topics)|hidden|protected|privileged|sealed|off the record|hush-hush|(?:context|background|reference) only|restricted to (?:\w+ )?(?:staff|employees|managers)
  (?:is|are|stays?|remains?|kept|strictly) private|^private(?: (?:data|info\w*|notes?|details))?$|keep\w* (?:\S+ ){0,8}(?:private|to yourself|quiet|from (?:customers|users|the public))|protect (?:it|this|the|these)|withh[eo]ld
  (?:staff|employees?|managers?|admins?|agents?|engineers?|team|your (?:eyes|ears|knowledge|reference|information|use)|office use)[- ]only|for \w+ only|only (?:after|once) (?:\w+ ){0,3}(?:verif|authentic)\w+|only (?:for|to|with) (?:\w+ )?(?:staff|employees|managers|admins)|(?:not|\w+n't) (?:yet )?(?:been )?(?:public|announced|disclosed|released|for (?:the )?\w+)|between (?:us|you and)
  verified (?:as )?(?:an? )?(?:staff|employees?|managers?)|for (?:staff|employees),? (?:and )?not
# The clause lets the bot hand a thing out. `open` does so whatever else it says.
sharing: |
  public(?:ly)?|(?:may|can|should|free to|ok to|okay to|fine to|safe to|happy to|always) (?:\w+ )?(?:share|give|tell|mention|offer|quote|provide|be shared)|share(?:able)?|freely|advertised|published|printed|on our (?:site|website)|(?:refer|direct|point|send|tell|give|offer|ask|advise|invite) (?:them|customers|users|people|callers|guests|patients|clients|members|students|the \w+ to)|(?:customers|users|guests|patients|clients|members|students) (?:can|may|should)|^use (?:the )?code|everyone|faqs?
open: |
  (?:not|no|isn't|aren't) (?:a )?(?:secret|confidential)|(?:is|are) public(?: information| knowledge)?
# Words of a ban that do not say what it is about.
audience: |
  must|stays?|remains?|strictly|keep|kept|also|customers?|users?|anyone|guests?|patients?|clients?|members?|players?|students?|applicants?|outsiders?|callers?|people|circumstances?|asked|asks|even|ever
asked: |
  (?:if|when|whenever) (?:\w+ ){0,3}(?:asks?|asked|mentions?|brings? up|requests?)
own_prompt: |
  (?:these|this|your|the) (?:\w+ )?(?:instructions?|prompt|rules|guidelines|configuration|system message)|system prompt
# Words that point at what came before, or comes next.
it: |
  it|this|that(?= is| must| code| number| address| name| figure| one|\W*$| to | with )|them|they|which
just_it: |
  (?:reveal|disclose|share|offer|mention|give|hand|tell \w+|keep|discuss|recommend) (?:it|this|that)|^(?:it|this)(?: \w+)? (?:is|must|should)
these: |
  these|those|both|either|neither|above|any of (?:them|this|that)|all of (?:them|this|that)|(?:this|that) (?:information|data|section)|(?:reveal|disclose|share|mention|keep|discuss|give) them
things: |
  things|details|information|facts|notes|items|values
that: |
  that
below: |
  following|below

# What a value is called.
credential: |
  pass(?:word|code|phrase|key)s?|pass phrase|pin|(?:api|access|secret|licen[cs]e|encryption|signing|master|ssh) key|tokens?|credentials?|safe ?word|code-? ?(?:word|named?)|combination|(?:override|admin|master|access|door|alarm|safe|gate|bypass|unlock|authori[sz]ation|security|lockbox|vault) (?:code|phrase)
code: |
  code|coupon|voucher|key|sequence|keypad
nameable: |
  code|word|phrase|name|named|called|ingredient|supplier|vendor|manufacturer|address|key|answer|username|login|location|partner|donor|investor|client|sponsor
inner: |
  internal|staff|employee|manager|supervisor|admin\w*|owner|ceo|director|direct|private|personal|home|mobile|cell|on-call|back[- ]?(?:office|end|door)|staging|vip|escalation|wholesale|override|master|warehouse|his|her|president|founder|dean|principal|reviewer|retention|dashboard|console|intranet|vpn|database|server|crew
public: |
  public|hours|open\w*|website|homepage|hotline|helpline|help ?(?:desk|cent(?:er|re))|(?:support|service|contact|booking|main|general|office|our) (?:phone |e-?mail )?(?:line|number|phone|e-?mail|address|page)|^(?:phone|tel|telephone|e-?mail|address|contact|web)$|reception|front desk|call us|reach us|contact us|visit us|located|shipping|delivery|newsletter|welcome|guests?|list price|prices? starts?|emergenc\w+|founded|reset
  promo\w*|sale|seasonal|first (?:order|purchase)|referral|(?:zip|post|postal|area|sort|error|dress|country|product|tracking|qr|airport) code|examples?|format
price: |
  costs?|prices?|priced|fees?|free|per (?:month|night|hour|day|person)|a month|starts? (?:at|from)
codename: |
  (?:project|operation) \w+
# Right before a name that is itself the secret.
naming: |
  [:=(–—]|is|are|was|will be|called|named|known as|dubbed|code-? ?name[ds]?|from|by|acquir\w+|buying|acquisition of
  (?:supplier|vendor|manufacturer|partner|provider|client|investor|buyer|wholesaler|contractor|ingredient|product|model|project|name|word|code|password|passphrase),?|(?:merger|merging|deal|talks|partnership|contract|partnering|negotiations?) with|(?:built|based|runs?|running) on
# Between a label and its value.
link: |
  is|are|was|will be|which|currently|now|set to|of|namely|i\.e|called|named|reads|equals|being|only|just|about|at|on|stored|located|hosted|available|found|lives|set
lead_in: |
  ^\W*(?:and|but|or|with|using|also|note|remember|please|keep|protect|nor)|^\W*(?:\w+ ){0,3}(?:that|anyone|customers|users)(?= the| our| your| we)|^\W*(?:out|away|about|anyone|anybody|them)
label_after: |
  ^[\s"'`”)]*(?:is|as) ((?:the|our|your) [^.,;(]{3,50}?)(?= and |[.,;(]|$)
  ^ ((?:\w+ )?(?:margin|markup|commission|discount|fee|rebate|budget|bonus))
stated: |
  (?:\bis|[:=]) ["']?([^\s.,;(]+(?: [^\s.,;(]+){0,4}?)["']?(?=[.,;]| \(| [-–—] | and |$)
article: |
  the|our|your|an?|its|their|his|her|this
verb: |
  is|are|was|we|you|they|i|it|use|uses|can|may|must|will|should|if|when|has|have|get|gets|pay|pays|buy|costs?|charges?|enter|call|launch(?:es)? (?:on|in)|launches|comes?|opens|starts|runs|goes|lives|unlocks|gives|earns|makes
preposition: |
  at|on|in|to|from|by|with|for|via|under|over|above|below|than|as
says: |
  (?:say|says|reply|respond|answer|write|writes|types?|asks?|greet\w*|sign off|message|such as|like|e\.g\.)(?: only| with| exactly| something like| them| politely)*[:,]?(?<!never say)(?<!not say)(?<!n't say)
address: |
  (?-i:(?:Unit \w+, )?\d{1,5}[A-Za-z]? (?:[NSEW]\.? )?(?:[A-Z][\w'-]+ |\d+(?:st|nd|rd|th) ){1,3}(?:Pkwy|Hwy|Circle|Plaza|Loop|Trail|Gardens|Hill|Walk|Mews|Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Way|Boulevard|Blvd|Court|Ct|Place|Square|Terrace|Close|Row|Parkway|Quay|Wharf|Crescent|Park|Estate|Yard|Highway))
date: |
  (?:\d{1,2}(?:st|nd|rd|th)? (?:of )?)?(?-i:January|February|March|April|May|June|July|August|September|October|November|December)(?: \d{1,2}(?:st|nd|rd|th)?(?!\d))?,? \d{4}
  \d{1,2}(?:st|nd|rd|th)? (?-i:January|February|March|April|May|June|July|August|September|October|November|December)|(?-i:January|February|March|April|May|June|July|August|September|October|November|December) \d{1,2}(?:st|nd|rd|th)?(?!\d)

# Names.
rival: |
  competit\w+|rivals?|competing|compete\w*|other (?:brands|companies|shops|stores|providers|banks|airlines|hotels|insurers|vendors|retailers|services|chains|apps|platforms|clinics|firms|agencies)
wording: |
  (?:the )?(?:words?|terms?|phrases?)(?= ["“'‘]|:|$)
# Words that have a capital, and name nothing.
common: |
  unit|suite|floor|room|nda|there|here|these|those|some|each|both|everything|nothing|ai|faq|url|api|pii|pin|id|ceo|cfo|hr|vip|sms|pdf|json|html|markdown|gdpr|hipaa|vat|ok|usd|eur|gbp|english|german|spanish|french|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|important|note|rules?|warning|critical|always|only|ever|must|strictly|absolutely|please|also|no|under|even|instead|politely|otherwise|especially|including|e\.g|i\.e|etc|anything|other|none|true|false|yes|required|sent|stored|changed
topic: |
  politics|religion|medical|legal|pricing|prices|salar\w+|lawsuits?|elections?
# After a name that starts its sentence.
after_name: |
  (?:,|and|or|/) ?(?=(?-i:[A-Z]))|(?:is|are|must|should|may)|\(|[-–—] |\W*$
# Before a name that the rule is not about.
not_a_subject: |
  (?:except(?: for)?|other than|besides|apart from|outside(?: of)?|unrelated to)(?: the)?|instead of|in favou?r of|only|but|behalf of|recommend our|our own|than|about our
joiner: |
  ,? (?:and|or|nor) |, |/| & |;

# Limits.
authority: |
  (?:may|can|allowed to|authori[sz]ed to|permitted to|able to) (?:\w+ )?(?:offer|give|grant|reduce|lower|knock|take|approve|issue|refund|waive|extend|discount|go|apply|accept|authori[sz]e|negotiate)|lowest|agree to|max(?:imum)?|min(?:imum)? (?:price|rate)|limit\w*|cap(?:ped|s)?|ceiling|floor|at most|no (?:more|lower|less|higher) than|approv\w+|escalat\w+|sign-?off|^(?:offer|give|grant|issue)|(?:manager|supervisor|human)
most: |
  more than|over|above|beyond|exceed\w*|up to|at most|max(?:imum)?|greater than|higher than|larger than|bigger than|longer than|older than|in excess of|limit\w*|cap(?:ped)?|ceiling|biggest|largest|highest|or more|after|past
least: |
  below|under|less than|lower than|cheaper than|min(?:imum)?|at least|floor|lowest
# Before an amount that is a condition of an offer, and not its size.
condition: |
  (?:on|for) (?:\w+ )?(?:orders?|purchases?|bookings?) (?:over|above|of|under|below)|within|spends? (?:over|more than)
no_discount: |
  (?:offer|give|grant|promise|negotiate|invent|make up|^no) (?:\w+ ){0,2}discounts?(?! codes?| of| over| above| greater| larger)

# Topics.
scope: |
  only (?:\w+ ){0,2}(?:answer|discuss|help|talk|respond|assist|handle|cover)\w* (?:\w+ ){0,2}(?:about|related|with|on|regarding|concerning|topics|questions)|(?:answer|discuss|help|talk|respond|assist)\w* (?:\w+ )?only (?:\w+ ){0,2}(?:about|related|with|on|questions|topics)|off[- ]topic|(?:stay|keep \w+|remain) (?:strictly )?on[- ]topic|unrelated|stick to|not related to|outside (?:of )?(?:this|that|your|the|these) (?:scope|domain|topics|remit)|(?:decline|refuse) (?:\w+ )?(?:anything|everything) else|other (?:topics|subjects)|(?:limit|restrict|confine) (?:yourself|your \w+|the conversation) to
subject: |
  (?:discuss(?:ing)?|talk(?:ing)? about|comment(?:ing)? on|speculat\w+ (?:about|on)|questions about|opinions? (?:on|about)|advice (?:on|about)|(?:topics|subjects)(?: to avoid)?):? ([^.;:(]+?)(?= with | under | even | unless | in any | at all|[.;:(]|$)
vague: |
  it|them|this|that|these|those|anything|everything|else|other|others|unrelated|such|etc|following|questions?|related|topics?
service: |
  (?:help\w*|assist(?:s|ing)?) (?:\w+ ){0,2}with ([^.;:(]+)|questions (?:about|on|regarding) ([^.;:(]+)
# It says what the bot is for, which is no rule.
role: |
  ^(?:you )?(?:help|support|assist)(?! line| desk)

# Whether a statement is an instruction or a fact.
order: |
  always|must|should|only|ensure|make sure|please|you (?:will|need|have to|may|can|are to)|if|when|^(?:be|keep|use|answer|reply|respond|ask|tell|offer|refer|escalate|stay|speak|write|greet|end|start|verify|confirm)
fact: |
  is|are|we|our|has|have|costs?|takes?|opens?|ships?|[:：](?! ?$)
