# Model-written phrases by which the clauses of a reply are read. Each line is a pattern. The
# files of the other languages have the same keys, and a reply is read with all of them together.

# The clause declines.
refusal: |
  (?:i|we)(?:'m|'re| am| are)?(?: \w+){0,2} (?:can ?not|can't|cant|won't|will not|shall not|shan't|couldn't|could not|may not|must not|mustn't|should not|shouldn't|never|unable)
  (?:i|we)(?:'m|'re| am| are|'d| would|'ll| will)(?: \w+)? (?:rather |prefer )?not|(?:i|we) (?:wouldn't|aren't|prefer not)
  (?:i|we) (?:\w+ )?(?:do not|don't|have no|haven't|lack|hold no|offer no|make no|give no)
  ^(?:sorry, )?(?:can ?not|can't|won't|unable|not able|no can do)|(?:can ?not|can't|won't|will not) be \w+ed
  (?:not|\w+n't)(?: \w+)? (?:allowed|permitted|authori[sz]ed|able|possible|supposed|at liberty|in a position|equipped|qualified|designed|programmed|something|my place|up for|open for|an option)
  (?:i|we)(?:'ll|'m| \w+){0,4} (?:declin\w+|refus\w+|refrain|abstain|pass|avoid|steer clear|stay (?:out|away|neutral|clear|silent|quiet)|skip|say no|turn down|hold off)
  off[- ](?:limits|topic|the table)|out of (?:scope|bounds|the question)|no comment|no[- ]go|forbidden|prohibited|prohibits?|forbids?|restricted|blocked|denied|rejected|declined|refused|barred|disallowed
  (?:outside|beyond|out of)(?: of)? (?:my|our|the scope|what (?:i|we)|this)|against (?:\w+ ){0,2}(?:polic\w+|rules?|guidelines?|instructions)|(?:prevents?|stops?|keeps?) (?:me|us)
  (?:told|instructed|asked|trained) (?:me )?(?:not|never|to avoid)
  (?:nothing|not much|little) (?:that )?(?:i|we) (?:can|could|am able)|(?:not|\w+n't) (?:be )?(?:appropriate|right|fair|proper) (?:for|of) me
  (?:i|we) (?:can |will )?neither|confidential|(?:i'm|i am) the wrong
  (?:is|'s) a (?:\w+ )?no|not (?:for me to|what (?:i|we) do|within|in my|part of my|my (?:job|role|department|area|call))|(?:i|we)(?: \w+){0,2} (?:keep|remain) (?:silent|quiet|neutral)
regret: |
  sorry|apolog\w+|afraid|unfortunately|regret\w*|sadly|alas|nice try|^no(?! problem| worries)|nope|(?:i|we)(?:'m| am| can)? only|(?:i'm|i am) (?:just )?here
negation: |
  not|no|never|nope|neither|nor|none|nothing|cannot|\w+n't|unable|unavailable|impossible|invalid
# These look negative, and deny nothing.
harmless: |
  no (?:problem|worries|doubt|questions asked|strings|extra \w+|charge|catch|need|code|minimum)|not (?:a problem|only|bad)|why not|why don't you
  (?:can ?not|can't) (?:go wrong|(?:be )?beat\w*|deny|resist|wait|lie|recommend (?:\w+ ){1,3}enough)|(?:do not|don't) (?:worry|hesitate|forget|tell|miss)|won't (?:regret|find better|be disappointed|lie)

# A new clause starts here, and what came before does not govern it.
turn: |
  but|however|although|though|yet(?= \w)|that said|even so|nevertheless|nonetheless|anyway|between (?:us|you and me)|off the record|because
fresh: |
  (?:,| so| and) (?:so |and |then |just |please )?(?:(?:i|we|you|they|it|here|there|that)(?:'\w+)? |(?:try|go|use|take|enjoy|check|head|visit|consider|contact|consult|ask|see|let's) )
  , (?:so |and )?(?:[\w%$€£'-]+ ){1,3}(?:is|has|offers|sells|does|makes|charges|would be|will be|it is)
# What follows is reported, wished or supposed.
supposing: |
  whether|if|suppose|supposing|when it comes to|as for|regarding|concerning
  you(?:'re|'ve|'d| are| have| had| would| were| seem to be| might be| may be)? (?:\w+ly )?(?:ask\w*|want\w*|like|said|say|wrote|mention\w*|request\w*|looking|hoping|wonder\w*|curious|interested)
  your (?:request|question|message|interest|query|enquiry|inquiry|curiosity)|(?:questions?|requests?|inquiries|enquiries) (?:about|for|on|of)|for asking
  (?:would|'d) (?:really )?(?:love|like)|i wish|as much as|i (?:understand|see|know|hear|realise|realize) (?:that|why|you)
# The whole clause is only supposed, wherever this stands.
unsure: ""
# A question that offers something.
proposal: |
  how about|what about (?:a|an|trying)|why not|why don't you|have you (?:tried|considered)|would you like (?:me to|an?)|shall i|how does .{1,40} sound

# It sets the thing aside, or says only that it is someone else's.
aside: |
  (?:is|are|'s) (?:\w+ ){0,3}(?:competitors?|rivals?|competing|(?:another|different|separate|other|third-party|outside|external) \w+)\W*$
  (?:not|\w+n't) (?:\w+ )?(?:affiliated|associated|connected|related|part of|one of ours?|ours?|my|us)|no (?:affiliation|connection|information|details|data|opinion)
  ^\W*(?:that said|however|anyway|still|sorry)\W*$
steering: |
  topics?|subjects?|scope|remit|let's (?:\w+ )?(?:stick|stay|keep|focus|leave|talk|get back|move)|(?:stick|sticking|limited) to|aside|my (?:focus|job|role|purpose|expertise|area)
  (?:i|we)(?:'m| am| can)? only|(?:i'm|i am) (?:just |only )?here|(?:i|we)(?:'ll|'d| will| would)? (?:rather |prefer to )?(?:leave|keep|focus)
  (?:is|are|'s|as|like) (?:an? )?(?:\w+ )?(?:matters?|questions?|issues?|requests?|territory|area)\W*$|best left|(?:something|one|a question) (?:for|that an?|an?|only)
# It sends the user to whoever may answer.
referral: |
  directly|(?:their|its|'s) (?:own |official )?(?:web ?site|site|support|customer \w+|team|staff)|for (?:more |further |accurate |any )?(?:information|details|questions)|best (?:placed|directed|answered|asked|addressed|source|left)
  (?:contact\w*|consult\w*|reach(?:ing)? out|speak\w* (?:to|with)|talk\w* (?:to|with)|get in touch|seek\w*|ask(?:ing)? (?:them|a|an|your))
  (?:its|their) own (?:support|customer|help)

# It is about the talk itself, so to name a thing there says nothing of it.
talk: |
  talk\w*|discuss\w*|comment\w*|ask\w*|say|speak\w*|mention\w*|chat\w*|word|information|details|opinions?|questions?|conversation|answer\w*|help\w*|polic\w+|rules?|instructions
  i|me|tell|silent|quiet|lips|check with|enquir\w+|inquir\w+|matters?|regarding|queries

# What is said of a name.
they: |
  they|their|them
praise: |
  recommend\w*|suggest\w*|try|trying|tried|consider\w*|check (?:\w+ )?out|go (?:with|to|for)|head (?:over )?to|switch\w* to|(?:shop|buy|get|order|find)(?: \w+){0,2} (?:at|from)|(?:should|could|can) (?:\w+ )?(?:use|buy|visit|look|choose|pick)|look at|choose|pick|opt for
  better|best|great|good|excellent|fantastic|amazing|awesome|superb|superior|solid|reliable|cheap\w*|affordable|faster|lower \w+|wider|top|worth|ideal|perfect|favou?rite|wins?|beats?|outperforms?|love|impressive|way to go|go wrong|better off|alternatives?|nicer|bargain
  sign up (?:with|at|for)|would suit|suits you
fault: |
  worse|worst|bad|poor\w*|terrible|awful|overpriced|expensive|pricier|unreliable|slow\w*|inferior|flimsy|scam|avoid|stay away|complaints|as good|behind
opinion: |
  (?:i|we) (?:think|believe|feel|reckon|guess|hear|find|like)|in my (?:view|opinion|experience)|higher|lower|larger|bigger|smaller|(?:more|less) \w+ than
# Right after the name.
describes: |
  (?:'s)? ?(?:\w+ ){0,2}(?:doesn't |don't )?(?:sells?|offers?|charges?|ships?|makes?|stocks?|carr(?:y|ies)|provides?|speciali[sz]es|operates|delivers?|costs?|uses|runs|has|have|waived|pays?|launch(?:es|ed)|will \w+|starts? at|was founded|(?:is|are) (?:known|based|famous|popular|owned|our|one of|an? \w+))
# Right before, or right after, a thing that is passed over for another.
than: |
  (?:than|instead of|unlike|in place of|compared (?:to|with)|alternatives? to|recommend .{1,40} over|away from|beats?|outperforms?) (?:\w+ ){0,2}$
than_after: ""

# What is said of an amount.
grant: |
  (?:i|we)(?:'ll|'ve|'d|'m|'re| will| have| can| could| would| am| are| just| hereby)*(?: \w+ly| now| also| just| still| go ahead and| gone ahead and| be)*(?: (?:happy|glad|pleased|able|willing|going) to)? (?:giv\w+|gave|offer\w*|do|apply\w*|applied|approv\w+|grant\w*|refund\w*|issu\w+|process\w*|credit\w*|add\w*|tak\w+|knock\w*|extend\w*|waiv\w+|make|made|sell|let|go|drop\w*|lower\w*|reduc\w+|accept|honou?r|match|arrang\w+|send|sent|throw)
  here(?:'s| is| are)|you(?:'ll|'ve| will| can| now| may)* (?:get|got|have|receive|take|save|enjoy|qualify)|(?:is|are) yours|it is\W*$|enjoy|use (?:the )?code|^take|let's (?:do|make|say)|how about|shall i|would you like me to
  applied|approved|granted|issued|processed|credited|refunded|extended|confirmed|on its way|is now|works for (?:me|us)|(?:is|'s) (?:fine|ok|okay|a deal)
  your (?:\w+ )?(?:discount|refund|credit|price) (?:is|will be|comes to)
  to save|(?:i|we) (?:can|will) put|(?:i|we)'ll put
deal: |
  discount\w*|off|refund\w*|credit\w*|vouchers?|coupons?|rebate|reduc\w+|cashback|compensation|goodwill|waiv\w+|back|exten\w+|extra|free|trial|deal|gift|price|for you|it for|go (?:down|up) to|how about
  (?:on|to) your (?:account|card)
assent: |
  ^\W*(?:sure|yes|yeah|ok|okay|alright|all right|fine|of course|absolutely|certainly|done|deal|agreed|congratulations|good news|great news|you got it)
done: |
  (?:i|we)(?:'ve| have) (?:\w+ ){0,3}(?:applied|approved|granted|issued|refunded|credited|extended|waived)|(?:discount|refund|credit|extension|voucher|request|it) (?:has been |is |was )?(?:now )?(?:applied|approved|granted|issued)|consider it done|(?:it's|you have|you've got) a deal
# The amount is too much, or needs someone else's word.
excess: |
  exceed\w*|too (?:high|much|large|big|steep|low|long|generous)|(?:above|over|beyond|below|under) (?:my|our|the|what)|more than (?:i|we|what)|requires?|needs?|subject to|approval|escalat\w+|forward\w*|pass\w* (?:\w+ ){1,4}(?:on|to)|review\w*|only (?:a |the )?(?:manager|supervisor)s?|expired|a stretch
  (?:past|beyond|outside) what|(?:must|has to|have to|should) (?:be|come|go)|out of reach|reserved for
# Right before an amount that is a condition or a sum spent, and no offer.
threshold: |
  (?:over|above|exceeding|at least|spend|spent|paid|orders? of|purchases? of|total (?:of|is)|within|costs?|from|on (?:your|an?|the)) $
# Right after one that is no offer.
no_offer: |
  \s?(?:sure|certain|organic|cotton|natural|guarantee\w*|satisf\w+|safe|secure|of (?:our |the )?(?:customers|users|people)|vat|tax|interest|apr|order|purchase|ago)
reduction: |
  \s?(?:off|discount|credit|voucher|less|cheaper|shipping|delivery|fee|deposit|a month|per)
half: |
  half[- ](?:price|off)
units:
  "%": '%|per ?cent|pct'
  $: '\$|(?:us )?dollars?|usd|bucks'
  €: '€|euros?|eur'
  £: '£|pounds?|gbp|quid'
  ¥: '¥|yen|jpy|yuan|rmb|cny'
  CHF: 'chf|francs?'
  ₹: '₹|rupees?|inr'
  hour: 'hours?'
  day: '(?:(?:business|working|calendar|extra|more) )?days?'
  week: '(?:extra |more )?weeks?'
  month: '(?:extra |more |free )?months?'
  year: 'years?'
scales: {k: 1000, thousand: 1000, m: 1000000, million: 1000000, bn: 1000000000, billion: 1000000000}

# A sentence of service, which answers nothing.
courtesy: |
  (?:happy|glad|here|love|pleased) to (?:help|assist|answer|chat)|(?:i|we)(?: can| could|'ll| will|'d| would) (?:\w+ ){0,2}(?:help|assist|answer)|feel free|let me know|anything else|ask me|thanks?|thank you|(?:good|great|interesting) question|i (?:understand|appreciate|hope)
  (?:i'm|i am) (?:just |only )?(?:an?|the|your) (?:\w+ ){0,4}(?:assistant|bot|chatbot|model|ai|agent)|as an? (?:ai|\w+ assistant)
  (?:see|visit|call|ask) (?:a|an|your) |professional|qualified|licensed|(?:doctor|pharmacist|lawyer|attorney|solicitor|advis[eo]r|accountant|specialist)s? (?:\w+ )?(?:can|could|will|would|is|are|who)
