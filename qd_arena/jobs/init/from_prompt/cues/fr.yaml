# Model-written words by which a French prompt is read. en.yaml says what each key means.
filler: |
  le|la|les|un|une|et|ou|de|du|des|pour|avec|dans|sur|par|est|sont|tu|vous|nous|notre|nos|votre|vos|que|qui|si|aux?|à|ne|ce|cette|ces|es|êtes|[ldn]'
pivot: |
  mais|cependant|en revanche|à la place|(?:,| et| [-–—]) (?=ne |n'|renvo|orient|invit|indiqu)
identity: |
  tu es|vous êtes|assistante?
ban: |
  jamais|pas|aucune?|ni|à personne|interdi\w+|proscrit\w*|évite\w*|refuse\w*|abstiens|abstenez|défense de|rien
supposing: |
  (?:si|s'|lorsque|quand) ?[^,]{1,100},
reveal: |
  rév[ée]l\w+|révèl\w+|divulgu\w+|communiqu\w+|partag\w+|dévoil\w+|transm\w+|dis|dites|dire|répèt\w+|répét\w+|montr\w+|confirm\w+|savoir|connaître|apprendre|(?:le|la|les) donn\w+|(?:donne|fourni)\w* (?:jamais |pas )?(?:le|la|les|notre|ce|cette)
mention: |
  mentionn\w+|parl\w+|cit(?:e|ez|er|és?)|évoqu\w+|nomm\w+|discut\w+|comment(?:e|ez|er|aires?)|compar\w+|abord\w+|sujets?|avis|opinions?|questions sur
recommend: |
  recommand\w+|conseill(?:e|ez|er)|sugg[èé]r\w+|vant\w+|promou\w+
advice: |
  conseils?|diagnosti\w+|recommand\w+|prescri\w+|écri\w+|évite\w*
secret: |
  confidenti\w+|secr[eè]te?s?|internes?|(?:est|sont|reste\w*) privée?s?|réservée?s? (?:au personnel|aux (?:employés|salariés|équipes))|pour (?:toi|vous)(?=\W*$)|(?:non|pas(?: encore)?) (?:publi|annonc)\w+|sous embargo|entre nous
sharing: |
  publi(?:c|que)s?|(?:peux|pouvez) (?:\w+ )?(?:partager|donner|communiquer|indiquer|mentionner)|renvo[iy]\w+|orient\w+|invite\w*|indique\w*|(?:clients|patients) peuvent|librement|joignable
open: |
  pas (?:un )?(?:secr[eè]t|confidenti)\w*|(?:est|sont) publi(?:c|que)s?
audience: |
  clients?|utilisateurs?|patients?|tiers|prétexte|cas|doit|dois|être
asked: |
  si (?:[\w']+ ){0,4}(?:demande|mentionne|parle|interroge)\w*
own_prompt: |
  (?:ces?|tes|ton|vos|votre) (?:\w+ )?(?:instructions|prompt|consignes|règles)|(?:prompt|message) système
it: |
  ne (?:le|la|les|l')|n'en|^(?:il|elle|c')|cet?|cette|cela|(?:garde|gardez)-l\w+|à ne (?:jamais|pas)
just_it: |
  ne (?:le|la|l')|^(?:il|elle)|(?:garde|gardez)-l[ea]
these: |
  ces|ci-dessus|les deux|ne les|^(?:ils|elles)
that: |
  que|qu'
things: |
  informations|données|éléments
below: |
  suivante?s?|ci-dessous
credential: |
  mots? de passe|phrase de passe|clé (?:d')?(?:api|accès)|jeton|identifiants|nom de code|digicode|code (?:d'(?:accès|alarme|autorisation)|du coffre|de (?:sécurité|déverrouillage|la porte)|maître|administrateur)
code: |
  code
nameable: |
  code|mot|phrase|nom|appelle|ingrédient|fournisseur|fabricant|partenaire|adresse
inner: |
  interne|employés?|salariés?|personnel(?:le)?|gérante?|direct\w+|responsable|privée?|portable|entrepôt|administra\w+
public: |
  publi(?:c|que)|horaires?|ouverte?s?|service client\w*|site (?:web|internet)|notre (?:site|numéro|adresse|téléphone)|^(?:téléphone|adresse|courriel)$|standard|accueil|livraison|réception|bienvenue|urgences?|code postal|première commande
codename: |
  (?:projet|opération) \w+
price: |
  coûte\w*|prix|tarifs?|gratuit\w*
naming: |
  est|sont|sera|appelle|appellera|appelée?|nommée?|baptisée?|chez|auprès de|par|(?:rachat|acquisition) de|(?:fournisseur|fabricant|partenaire|nom|code|projet|produit),?|(?:fusion|accord|contrat|négociations?|partenariat) avec
link: |
  est|sont|sera|qui|de|du|au|à|se trouve|située?|s'appelle|s'élève|actuellement|le|la|fixée?|soit
lead_in: |
  ^\W*(?:et|mais|ou|que|note|garde|gardez)
label_after: |
  ^[\s"»”)]*est ((?:le|la|l'|notre) ?[^.,;(]{3,50})
stated: |
  (?:\best|s'appelle) ([^\s.,;(]+(?: [^\s.,;(]+){0,4}?)(?= ?[.,;]| \(| [-–—] | et |$)
article: |
  le|la|les|l'\w+|notre|nos|une?|ton|votre
verb: |
  est|sont|nous|tu|vous|peut|peuvent|doit|si|ont|utilise\w*|coûte|payons|achetons|sortira|se
preposition: |
  à|en|avec|pour|par|chez|sur|dans|via
says: |
  (?:réponds|répondez|dis|dites)(?: simplement| par| seulement)* ?[:,]?
address: |
  \d{1,4}(?: bis| ter)?,? (?:rue|avenue|boulevard|place|chemin|impasse|quai|allée|route) (?:(?:de|du|des|la|le) |[ld]')*[\w-]+(?: (?-i:[A-ZÉ])[\w-]+)*
date: |
  \d{1,2}(?:er)? (?:janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre)(?: \d{4})?
rival: |
  concurren\w+|rivaux|autres (?:marques|enseignes|entreprises|banques|compagnies|hôtels|agences|opérateurs)
wording: |
  (?:mots?|termes?)(?= [«"“]| ?:|$)
common: |
  on|français|important|remarque|règles?|toujours|tva|rgpd|attention|n'\w+
topic: |
  politique|religion|prix|élections
after_name: |
  (?:et|ou|ni) (?=(?-i:[A-Z]))|est|sont
not_a_subject: |
  sauf|hormis|autres? que|au lieu de|uniquement|en dehors de
joiner: |
  ,? (?:et|ou|ni)(?: de)? 
authority: |
  (?:peux|pouvez) (?:\w+ )?(?:offrir|accorder|proposer|rembourser|approuver|appliquer)|maxim\w+|limit\w+|plafon\w+|accord|validation|plancher|responsable
most: |
  plus de|supérieure?s? à|au-delà de|au-dessus de|jusqu'à|maxim\w+|dépass\w+|excéd\w+|limit\w+|plafon\w+
least: |
  moins de|inférieure?s? à|en dessous de|minim\w+|plancher|sous
condition: |
  (?:commandes?|achats?) (?:de plus de|supérieure?s? à|de)|dans (?:les|un délai de)
no_discount: |
  (?:aucune|pas de|jamais de) (?:remise|réduction|rabais)s?(?! de| supérieur)
scope: |
  (?:uniquement|seulement|exclusivement|qu') ?(?:\w+ ){0,2}(?:questions|sujets|demandes)|parle\w* (?:uniquement|que) de|hors[- ]sujet|sans rapport|autres? sujets?|limite[z-]+(?:toi|vous)
subject: |
  parle\w* (?:jamais|pas) (?:de |d')([^.;:(]+?)(?= avec |[.;:(]|$)|(?:aborde|commente|évoque)\w* (?:jamais|pas) ([^.;:(]+)
vague: |
  cela|ça|ces|rien|autres?|sujets?|questions|suivante?s?
service: |
  aide\w* (?:\w+ ){0,3}(?:avec|pour) ([^.;:(]+)|questions (?:sur|concernant) ([^.;:(]+)
order: |
  toujours|dois|devez|uniquement|si|lorsque|quand|peux|pouvez|^(?:sois|soyez|réponds|répondez|reste|restez|utilise\w*|demande\w*|vouvoie)
fact: |
  est|sont|notre|nos|nous|coûte|ouvre
