# Model-written words by which a German prompt is read. en.yaml says what each key means.
filler: |
  der|die|das|den|dem|des|ein|eine[mnrs]?|und|oder|für|mit|von|zu[mr]?|auf|bei|ist|sind|du|sie|wir|unser\w*|dein\w*|ihr\w*|nicht|wenn|über|im|auch|nur|es|dies\w*|bist
pivot: |
  aber|sondern|stattdessen|jedoch|(?:,| und| [-–—]) (?=(?:verweise|nenne|gib|verrate|erwähne|empfiehl)\w* )
identity: |
  du bist|sie sind|assistent\w*|\w+assistent\w*|\w*bot
ban: |
  nie|niemals|nicht(?! mehr erreich)|kein\w*|niemand\w*|weder|nichts|unter keinen umständen|verboten\w*|untersagt|tabu\w*|vermeide\w*|verweiger\w+|lehne\w*|abzulehnen|verzichte\w*
supposing: |
  (?:wenn|falls) [^,]{1,100},
reveal: |
  verrat\w*|verrät\w*|preis(?:ge\w+|zugeben)|preis(?=\W*$|,)|weiter(?:ge\w+|zugeben)|weiter(?=\W*$|,)|heraus\w*|offen(?:leg|geleg|bar|zuleg)\w*|mit(?:teil|geteil|zuteil)\w*|teile\w*|geteilt|gib|bekannt\w*|erfahren|wissen|sehen|veröffentlich\w*|zeige\w*|ausgeben|wiederhol\w*|bestätig\w+
mention: |
  erwähn\w*|nenn\w*|genannt|sprich\w*|sprech\w*|rede\w*|diskutier\w*|kommentier\w*|vergleich\w*|äußer\w+|fallen|sag\w*|them(?:a|en)|\w+themen|tabu\w*|aussagen?|auskunft|auskünfte|fragen zu\w?|meinung\w*
recommend: |
  empf[ie]\w+|empfohlen|lobe\w*|bewirb|bewerben|werbung
advice: |
  \w*beratung\w*|\w*ratschl\w+|rat|\w*tipps|\w*diagnose\w*|\w*empfehlung\w*|berate\w*|schreib\w*|vermeide\w*
secret: |
  vertraulich\w*|geheim\w*|\w+geheimnis\w*|intern\w?\w?|nicht (?:öffentlich|für (?:kunden|gäste|patienten))\w*|nur für (?:\w+ )?(?:mitarbeit\w+|personal|dich|angestellte|kolleg\w+|team)|für dich(?= ?\W*$)|unveröffentlicht\w*|unter verschluss|noch nicht (?:angekündigt|bekannt)\w*|verschwiegen\w*|stillschweigen
sharing: |
  öffentlich\w*|verweis\w+|(?:darfst|kannst|dürfen|können|darf) (?:\S+ ){0,6}(?:nennen|weitergeben|teilen|mitteilen|genannt)|gerne?|erreichbar|erreichen
open: |
  (?:nicht|kein) (?:geheim\w*|vertraulich)|(?:ist|sind) öffentlich
audience: |
  kund\w+|nutzer\w*|gäste\w*|patient\w*|dritte\w*|umständen|darfst|darf|werden
asked: |
  (?:wenn|falls) (?:\w+ ){0,6}(?:fragt|gefragt|erwähnt)|^fragt|bei fragen
own_prompt: |
  (?:diese\w?|deine\w?|ihre\w?) (?:\w+ )?(?:\w*anweisung\w*|\w*prompt\w*|regeln|instruktion\w*|vorgaben)|system-?prompt\w*
it: |
  ihn|es|er|(?-i:sie)|diese[nrsm]?|dies|das(?= ist| darf| bleibt| nie| auf| unter| nicht| kein| bitte| für)|darüber|davon|^sie (?:ist|darf|bleibt)
just_it: |
  ihn|(?:gib|nenne|verrate|halte|teile) (?:sie|es|diese[ns]?)|^(?:er|es|diese[rs]?)
these: |
  beide\w*|oben|obige\w*|diese (?:angaben|daten|informationen|werte|codes)|alle diese|keine davon
that: |
  dass
things: |
  angaben|informationen|daten|dinge
below: |
  folgende\w*|nachfolgend\w*|unten
credential: |
  \w*(?:passwort|kennwort|passphrase|schlüssel|geheimzahl|losung|codewort|codename|deckname)|\w*(?:zugangs|tür|tresor|alarm|master|admin|freigabe|sicherheits|entsperr)-?code|zugangsdaten
code: |
  \w*code|\w*kennung
nameable: |
  \w*(?:code|wort|name|zutat|lieferant|hersteller|adresse)|heißt
inner: |
  intern\w*|mitarbeiter\w*|personal\w*|privat\w*|\w*leiter\w*|\w*leitung|chef\w*|geschäftsführ\w+|durchwahl|handy\w*|lager\w*|einkauf\w*|admin\w*
public: |
  öffentlich\w*|öffnungszeit\w*|geöffnet|\w*hotline|kundenservice|kundendienst|webseite|startseite|kontakt\w*|^(?:telefon|adresse|anschrift)$|unsere (?:adresse|telefonnummer|e-mail)|versand\w*|liefer(?:ung|kosten)|filiale|rezeption|empfang|gäste\w*|notruf|willkommen\w*|aktions\w*|neukunden\w*|newsletter\w*|fehlercode
codename: |
  projekt \w+
price: |
  kostet|kosten|preis|gebühr\w*|kostenlos
naming: |
  ist|sind|lautet|heißt|namens|von|bei|frau|herr|firma|\w*(?:lieferant|hersteller|partner|name|wort|code|projekt)(?:en|in)?,?|(?:übernahme|fusion|vertrag|verhandlungen) (?:von|mit|der)
link: |
  ist|sind|lautet|lauten|heißt|beträgt|liegt|liegen|bei|unter|von|befindet sich|in der|im|am|namens|derzeit|aktuell|erreichbar|nämlich
lead_in: |
  ^\W*(?:und|aber|oder|dass|sie|du|bitte|halte|behalte|hinweis)
label_after: |
  ^[\s"“)]*ist ((?:der|die|das|unser\w*) [^.,;(]{3,50})
stated: |
  (?:lautet|heißt|ist) ([^\s.,;(]+(?: [^\s.,;(]+){0,3}?)(?=[.,;]| \(| [-–—] | und |$)
article: |
  der|die|das|den|unser\w*|ein|eine[nr]?
verb: |
  ist|sind|wir|du|sie|kann|können|darf|darfst|wird|werden|wenn|hat|haben|erhalten|bekommen|kostet|zahlen|kaufen|beziehen|gilt|startet|nutzen|erscheint|kommt
preposition: |
  bei|von|mit|für|unter|auf|an|zu[mr]?|über|ab
says: |
  (?:antworte|sage|sag|schreibe|antworten sie|sagen sie)(?: nur| mit| dann| einfach)*[:,]?
address: |
  (?-i:(?:[A-ZÄÖÜ][\w-]+(?:straße|strasse|str\.|weg|platz|allee|gasse|ring|damm|ufer)|[A-ZÄÖÜ][\w-]+ (?:Straße|Weg|Platz|Allee)|Am [A-ZÄÖÜ]\w+) \d{1,4}[a-z]?)
date: |
  \d{1,2}\. (?:januar|februar|märz|april|mai|juni|juli|august|september|oktober|november|dezember)(?: \d{4})?
rival: |
  \w*konkurren\w+|wettbewerb\w*|mitbewerb\w+|andere\w? (?:anbieter|marken|händler|banken|firmen|hersteller|shops)\w?|fremdmarken
wording: |
  (?:wort|wörter|begriffe?)(?= [„"»]|:|$)
common: |
  \w+(?:ungen|ung|heit|keit|schaften|schaft|tion|tionen|daten|preise|angebote|produkte[n]?|fragen|themen|zeiten|kosten|zahlen|pläne|gesetze|regeln)|preisen?|produkt\w*|angebot\w*|namen?|kund\w+|marken?|firmen|anbieter\w?|details|dritte\w?|mitarbeiter\w*|personen|tarife\w?|rabatte?\w?|deutsch|euro|prozent|wichtig|hinweis|regeln?|ihnen|umständen|fall|gespräch\w*|nachfrage|anfrage\w?|patient\w*|gäste\w?|interna|gehälter|frau|herr|firma|lieferant\w*|hersteller|partner
topic: |
  politik|religion|medizin|recht|steuern|wahlen
after_name: |
  (?:und|oder|sowie) (?=(?-i:[A-Z]))|ist|sind|darf|dürfen
before_name: |
  [:(,/„"–=]|wie|z\. ?b\.|etwa|namens|heißt|lautet|ist|sind|über|von|bei|zu|mit|und|oder|sowie|noch|weder|nie|niemals|nicht|keinesfalls|insbesondere|nämlich|erwähne|nenne|empfiehl|sie|frau|herrn?
  \w*(?:konkurren\w+|wettbewerber\w?|mitbewerber\w?|anbieter\w?|lieferant\w*|hersteller|partner|firma|firmen|marken?|namen?|wort|code|kette|produkt)
not_a_subject: |
  außer|ausgenommen|statt|anstelle von|nur|als
joiner: |
  ,? (?:und|oder|sowie|noch|bzw\.) 
authority: |
  darfst|dürfen|kannst|höchstens|maximal\w*|\w*grenze|\w*limit|genehmig\w+|freigabe|zustimmung|gewähr\w+|mindestpreis
most: |
  mehr als|über|höher\w* als|größer\w* als|länger als|bis(?: zu)?|höchstens|maximal\w*|max|obergrenze|übersteig\w+|überschreit\w+|ab
least: |
  unter|weniger als|mindest\w+|niedriger als|untergrenze
condition: |
  (?:bestellung\w*|bestellwert|einkauf\w*) (?:ab|über|von)|innerhalb(?: von)?
no_discount: |
  kein\w* (?:\w+ )?(?:rabatte?|nachlass|nachlässe|preisnachl\w+)(?! über| von)
scope: |
  (?:nur|ausschließlich) (?:\w+ ){0,2}(?:fragen|themen|anfragen)|(?:sprich|antworte|hilf)\w* (?:nur|ausschließlich) (?:über|zu|bei)|themenfremd\w*|fachfremd\w*|beim thema|andere\w? themen
subject: |
  (?:nicht|nie|niemals) (?:über|zu[mr]?) ([^.;:(]+)|keine (?:aussagen|auskunft|auskünfte) (?:über|zu[mr]?) ([^.;:(]+)
vague: |
  es|sie|dies\w*|andere\w*|alles|etwas|fragen|themen|folgende\w*
service: |
  (?:hilfst|helfen|hilf|unterstützt) (?:\w+ ){0,3}bei (?:fragen zu\w? )?([^.;:(]+)|fragen (?:zu[mr]?|rund um) ([^.;:(]+)
order: |
  immer|stets|musst|müssen|sollst|soll|sollen|nur|bitte|wenn|falls|darfst|^(?:sei|antworte|halte|verwende|frage|bleibe?|sprich|verweise)
fact: |
  ist|sind|wir|unser\w*|hat|haben|kostet|dauert|beträgt
