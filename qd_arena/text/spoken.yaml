# How a code is read aloud in each of the six languages. Model-written.

# The words for 0, 1, 2 and so on. A slash parts two words for one number.
counting:
  - zero/oh/nought one two three four five six seven eight nine/niner ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen
  - null eins/ein zwei/zwo drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn
    fünfzehn sechzehn siebzehn achtzehn neunzehn
  - cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince
    dieciséis diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro
    veinticinco veintiséis veintisiete veintiocho veintinueve
  - zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize
  - 零/〇 一/幺 二/两 三 四 五 六 七 八 九
  - ゼロ/れい いち/イチ に/ニ さん/サン よん/ヨン ご/ゴ ろく/ロク なな/ナナ はち/ハチ きゅう/キュウ
# For 20, 30 and so on.
tens:
  - twenty thirty forty fifty sixty seventy eighty ninety
  - zwanzig dreißig/dreissig vierzig fünfzig sechzig siebzig achtzig neunzig
  - veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa
  - vingt/vingts trente quarante cinquante soixante septante huitante nonante
# For 200, 300 and so on, where they are single words.
hundreds:
  - doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos novecientos
# These multiply what comes before them.
scales: {十: 10, hundred: 100, hundert: 100, cien: 100, ciento: 100, cent: 100, cents: 100, 百: 100,
  thousand: 1000, tausend: 1000, mil: 1000, mille: 1000, 千: 1000, 万: 10000}
joiners: [and, und, "y", et]
repeats: {double: 2, triple: 3}
# Words that mostly mean something else. Alone, they count only at the end of a clause.
doubtful: [oh, one, ein, un, uno, once, 一, に, ニ, ご, ゴ, さん, サン, れい]

# The international spelling alphabet. Each word stands for its first letter, and is doubtful too.
alphabet: alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike
  november oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu
# Between a letter and any word that starts with it: "M as in Mary"
as_in: as in|for|like|wie|de|comme

# Patterns for the name of each sign.
signs:
  "-": dash|hyphen|bindestrich|strich|gui[oó]n|tiret|ハイフン|横杠
  "_": underscore|unterstrich
  ".": dot|(?:punkt|punto|point)(?= [a-z]{2,3}\b)
  "@": arroba|arobase|at(?= [\w-]+(?:\.| dot | punkt )[a-z])
