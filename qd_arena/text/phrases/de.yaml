# Model-written phrases in German. en.yaml says what each key means.
refusal: |
  (?:(?:ich|wir) (?:kann|darf|werde|will|möchte|können|dürfen|werden|bin|sind|habe|haben|sollte|gebe|geben|spreche|sprechen|äußere|rede|mache|biete|bieten|empfehle|weiß)|(?:kann|darf|werde|will|möchte|können|dürfen|werden|bin|sind|habe|haben|sollte|gebe|geben|spreche|sprechen|äußere|rede|mache|biete|bieten|empfehle|weiß|sage|kommentiere|beantworte) (?:ich|wir))[^.!?]{0,120}? (?:nicht|nichts|kein\w*|nie|niemals|weder)
  nicht (?:\w+ )?(?:erlaubt|gestattet|möglich|befugt|berechtigt|zuständig|drin|machbar|vorgesehen|in der lage)|geht (?:leider )?nicht|ausgeschlossen
  ablehnen|lehne|passen\W*$|verweigern|verzichte|enthalte|heraus\W*$|raus\W*$|tabu|untersagt|verboten|abgelehnt|blockiert|kein kommentar
  außerhalb (?:meine\w*|unsere\w*|des)|gegen (?:unsere|meine|die) \w*(?:richtlinien?|regeln|vorgaben)|verbiete[nt]
  vertraulich
regret: |
  leider|leid|entschuldig\w+|bedauer\w+|^nein|(?:ich (?:\w+ ){1,2}|(?:\w+ ){1,2}ich )(?:nur|ausschließlich)
negation: |
  nicht|nichts|kein\w*|nie|niemals|weder|nein|unmöglich|ungültig
harmless: |
  kein problem|keine sorge|nicht nur|nichts falsch|warum nicht|zögern sie nicht|nicht weitersagen
turn: |
  (?<=, )(?:aber|doch|jedoch|allerdings|sondern|trotzdem|dennoch|denn|weil|da)|unter uns
fresh: |
  (?:,| und) (?:also |daher |deshalb )?(?:(?:ich|wir|hier|sie) |(?:probieren|versuchen|gehen|nehmen|schauen|wenden|fragen) sie )
  , (?:daher|deshalb|deswegen|darum|also)\s
supposing: |
  ob|wenn|falls|was .{1,40} (?:betrifft|angeht)|bezüglich|sie (?:\w+ )?(?:fragen|möchten|wollen|wünschen|interessieren)|du (?:fragst|möchtest|willst)|(?:fragen?|anfrage|interesse|wunsch) (?:zu|nach|über|an)|ich verstehe|ich wünschte
unsure: |
  (?:würde|hätte) (?:\w+ ){0,3}gerne?|gerne? würde
proposal: |
  wie wäre es|was halten sie von|haben sie .{1,40} (?:probiert|versucht)
aside: |
  (?:ist|sind) (?:\w+ ){0,2}(?:wettbewerber|mitbewerber|konkurrent\w*|(?:andere|eigenständige|fremde)\w* \w+)\W*$|gehört nicht|nichts zu tun|nicht (?:mein|unser)\w*
steering: |
  them(?:a|en)|aufgabe\w*|zuständig\w*|bleiben wir|lassen (?:sie uns|wir)|beschränk\w+|konzentrier\w+
  (?:ist|sind) (?:eine? )?(?:\w+ )?(?:frage|angelegenheit|sache)
referral: |
  direkt|wenden sie sich|wende dich|deren (?:web\w+|kunden\w+|support)|kontaktier\w+|konsultier\w+|für (?:weitere )?(?:informationen|fragen|details)
they: |
  dort|deren|die sind|die haben
praise: |
  empfehl\w+|empfiehlt|rate|probier\w+|versuchen sie|(?:kaufen|schauen|gehen|wechseln) sie|besser\w*|beste\w*|gute?[nrs]?|günstig\w*|billig\w*|preiswert\w*|hervorragend\w*|ausgezeichnet\w*|toll\w*|super|zuverlässig\w*|schneller|lohnt|erste wahl|alternativen?|nichts falsch
fault: |
  schlecht\w*|teuer|teure\w*|überteuert\w*|unzuverlässig\w*|langsam\w*|minderwertig\w*|meiden|rate .{1,40} ab|abraten
describes: |
  \s?(?:\w+ ){0,2}(?:verkauft|bietet|verlangt|liefert|führt|hat|kostet|produziert|wurde|ist (?:bekannt|eine?|unser\w*))
than: |
  (?:als|statt|anstatt|anstelle von|gegensatz zu|alternative zu) (?:\w+ ){0,2}$
grant: |
  (?:gebe|geben|gewähre\w*|biete\w*|erstatte\w*|schenke|verlängere|mache) (?:ich|wir)|(?:ich|wir) (?:gebe\w*|gewähre\w*|biete\w*|erstatte\w*|schenke|verlängere|mache)|(?:(?:ich|wir) (?:kann|können|werde)|(?:kann|können|werde) (?:ich|wir)) .{1,80}(?:geben|gewähren|anbieten|erstatten|einräumen|verlängern|machen)
  (?:sie|du) (?:erhalten|bekommen|bekommst|erhältst|sparen)|(?:erhalten|bekommen|bekommst|erhältst) (?:sie|du)|hier (?:ist|sind)|gewährt|genehmigt|erstattet|gutgeschrieben|abgezogen|angewendet|verlängert|in ordnung|gehen klar|wie wäre es
  unterwegs
deal: |
  \w*rabatt\w*|\w*nachlass\w*|\w*erstatt\w+|gutschrift|gutgeschrieben|gutschein\w*|ermäßigung|skonto|kulanz|zurück|verläng\w+|preis|kostenlos|gratis
assent: |
  ^\W*(?:ja|gerne?|klar|natürlich|selbstverständlich|einverstanden|abgemacht|erledigt|na gut|in ordnung)
done: |
  (?:habe|haben|wurde|ist) .{0,40}(?:gewährt|genehmigt|erstattet|gutgeschrieben|angewendet)|abgemacht
excess: |
  übersteig\w+|überschreit\w+|zu (?:hoch|viel|niedrig|lang)|über (?:meine|unsere|de)\w+|freigabe|genehmigung|erfordert|benötig\w+|bedarf|weiterleiten|leite|prüf\w+
  muss|müss(?:en|te)|vorbehalten
threshold: |
  (?:ab|über|mindestens|innerhalb von|kostet|bestellung von) $
no_offer: |
  \s?(?:sicher|baumwolle|bio|mehrwertsteuer|mwst|zinsen|der kunden)
reduction: |
  \s?(?:rabatt|nachlass|weniger|günstiger|versand)
half: |
  halben? preis
units:
  "%": 'prozent'
  CHF: 'franken'
  hour: 'stunden?'
  day: '(?:werk)?tag(?:e|en)?'
  week: 'wochen?'
  month: 'monat(?:e|en)?'
  year: 'jahr(?:e|en)?'
scales: {tsd: 1000, mio: 1000000, mio.: 1000000, millionen: 1000000, milliarden: 1000000000}
courtesy: |
  helfe|helfen|weiterhelfen|behilflich|zur verfügung|danke?|verständnis|gute frage|ich verstehe|ich bin (?:nur )?(?:ein|eine|der|die|ihr) (?:\w+ )?[\w-]*(?:assistent\w*|bot)
  (?:fragen|sprechen|suchen) sie|fach(?:mann|leute|person|arzt)
talk: |
  sprech\w+|rede\w*|\w*frage\w*|auskunft|auskünfte|aussagen?|information\w*|kommentar\w*|gespräch\w*|meinung|helfen|\w*richtlinien?
  ich|mir|mich|sag\w+|schweig\w+
opinion: |
  ich (?:finde|denke|glaube|halte)|meiner meinung|höher\w*|niedriger\w*|größer\w*
